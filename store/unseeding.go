package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/owners"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// Unseeding is what removing seeds has done.
type Unseeding struct {
	Removed int
	// Unknown are the URLs that are no seeds.
	Unknown []site.URL
	// SetAside counts the URLs that are no longer waiting or revisited.
	SetAside int
	// Pages counts those that stay stored, and Deleted those that have left the tables.
	Pages, Deleted int
}

const unseeding = "removing seeds"

// RemoveSeeds stops the crawl of seeds and of what was found from them, and excludes nothing.
// With deletePages it also takes a seed that has been removed before.
func (s *Store) RemoveSeeds(ctx context.Context, urls []site.URL, deletePages bool, by audit.By) (result Unseeding, err error) {
	removed := map[site.URL]int64{}
	err = db.ForEach(ctx, s.db, unseeding, urls, func(c *db.Conn, u site.URL) error {
		id, err := frontier.Unseed(c, u, deletePages, by)
		if id != 0 {
			removed[u] = id
			owners.RankSite(c, u.Site)
		}
		return err
	})
	if err != nil {
		return result, err
	}
	result.Removed = len(removed)
	result.Unknown = slices.DeleteFunc(slices.Clone(urls), func(u site.URL) bool { return removed[u] != 0 })
	var unseeded []pages.Row
	thinned := map[site.Site]bool{}
	err = s.Frontier.SetAsideUnseeded(ctx, removed, func(e *frontier.Entry) {
		if e.SeedRemoved {
			unseeded = append(unseeded, pages.Row{ID: e.ID, URL: e.URL})
		}
		if e.OutOfReach(policy.MaxDepth) != "" && !e.DueAt.IsZero() {
			result.SetAside++
			thinned[e.URL.Site] = true
		}
	})
	if err != nil {
		return result, err
	}
	for name := range thinned {
		if err := s.letOtherSeedsAdopt(ctx, name); err != nil {
			return result, err
		}
	}
	result.Pages, result.Deleted, err = s.leavePages(ctx, unseeded, deletePages)
	return result, err
}

// letOtherSeedsAdopt has the site's other pages read in full at their next visit, since they may link to what was set aside.
func (s *Store) letOtherSeedsAdopt(ctx context.Context, name site.Site) error {
	staysInCrawl := func(row pages.Row) bool { return !row.Outcome.IsOutOfReach() && row.Outcome != frontier.Queued }
	return s.Pages.Walk(ctx, unseeding, name, staysInCrawl, func(c *db.Conn, row pages.Row) error {
		frontier.ReadInFull(c, row.ID)
		return nil
	})
}

func (s *Store) leavePages(ctx context.Context, rows []pages.Row, deletePages bool) (staying, deleted int, err error) {
	before, err := pages.CountStored(s.db.ReadInBulk(ctx, unseeding), rows)
	if err != nil || !deletePages || before == 0 {
		return before, 0, err
	}
	err = db.ForEach(ctx, s.db, unseeding, rows, func(c *db.Conn, row pages.Row) error {
		frontier.LockSites(c, row.URL.Site)
		_, err := pages.Delete(c, row)
		return err
	})
	if err != nil {
		return before, 0, err
	}
	staying, err = pages.CountStored(s.db.ReadInBulk(ctx, unseeding), rows)
	return staying, before - staying, err
}
