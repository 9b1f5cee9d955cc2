package pages

import (
	"cmp"
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// This file has the deletions that staff order: of hidden pages, and of what is left from earlier.

const clearing = "deleting pages for staff"

const onlyInArchive = `(withdrawn OR gone_at IS NOT NULL)`

// DeleteHidden deletes those of a site's hidden pages that still are when their turn comes.
func (s *Store) DeleteHidden(ctx context.Context, name site.Site) (deleted corpus.SiteSurplus, err error) {
	c := s.db.Read(ctx, clearing)
	startedAt := c.Now
	verdict, err := exclusions.CrawlersVerdict(c, name.Home())
	if err != nil {
		return deleted, err
	}
	// As with any deletion of a whole site, its URLs go with its pages.
	isWholeSite := corpus.HiddenBy(verdict.OfWholeSite())
	isCovered := func(row Row) bool { return row.hidden || isWholeSite && !row.stored }
	if err := s.walkVersions(ctx, name, isCovered, deleteVersionIfHidden); err != nil {
		return deleted, err
	}
	err = s.Walk(ctx, clearing, name, isCovered, func(c *db.Conn, row Row) error { return deleteIfHidden(c, row, startedAt) })
	deleted.Pages = db.Value[int](c, `SELECT pages FROM deletions WHERE site = $1 AND case_id = 0 AND due_at = $2`, name, startedAt)
	return deleted, cmp.Or(err, c.Err)
}

func isStillHidden(c *db.Conn, row Row) (bool, error) {
	page := corpus.Page{URL: row.URL}
	c.Get(fields(&page), `SELECT `+columns+` FROM pages WHERE id = $1`, row.ID)
	since, err := leftToStaffSince(c, []corpus.Page{page}, c.Now)
	return err == nil && !since[0].IsZero(), err
}

func deleteVersionIfHidden(c *db.Conn, v version) error {
	isHidden, err := isStillHidden(c, v.page)
	if !isHidden {
		return err
	}
	_, err = deleteVersion(c, v)
	return err
}

func deleteIfHidden(c *db.Conn, row Row, startedAt time.Time) error {
	isHidden, err := isStillHidden(c, row)
	if !isHidden {
		return err
	}
	isGone, err := deleteOnRecord(c, row, startedAt)
	if !isGone {
		return err
	}
	verdict, err := exclusions.CrawlersVerdict(c, row.URL)
	if verdict.Excluded() {
		frontier.Forget(c, row.ID, row.URL.Site, corpus.KeepsURL(row.URL, verdict))
	}
	return err
}

// deleteOnRecord counts the page in its site's history. If its URL is asked for again, it is read in full.
func deleteOnRecord(c *db.Conn, row Row, startedAt time.Time) (isGone bool, err error) {
	fate, err := Delete(c, row)
	if fate == Deleted {
		countDeletion(c, row.URL.Site, 0, startedAt)
		frontier.ReadInFull(c, row.ID)
	}
	return err == nil && fate != Spared, err
}

// Earlier counts, for each site that has pages, what DeleteEarlier would delete. An empty name stands for every site.
func (s *Store) Earlier(ctx context.Context, name site.Site) (surplus corpus.Surplus, err error) {
	add := func(name site.Site) error {
		count, err := countEarlier(s.db.ReadInBulk(ctx, "counting earlier versions"), name)
		surplus = append(surplus, count)
		return err
	}
	if name == "" {
		err = s.forSites(ctx, add)
	} else {
		err = add(name)
	}
	return surplus, err
}

func countEarlier(c *db.Conn, name site.Site) (count corpus.SiteSurplus, err error) {
	count.Site = name
	terms, err := policies.Terms(c)
	if err != nil {
		return count, err
	}
	holds, err := exclusions.HeldAmong(c, []site.Rule{name.Rule()}, exclusions.AnyHolder)
	if err != nil {
		return count, err
	}
	var row Row
	var versions int
	var isOnlyInArchive, hasResponse bool
	isUnderHold := CoveredBy(holds.Rules)
	c.Each(db.Fields{&row.URL, &row.canonical, &isOnlyInArchive, &versions, &hasResponse}, func() {
		if isUnderHold(row) {
			return
		}
		count.Versions += versions
		if isOnlyInArchive && !terms.Crawl.Archives() {
			count.Pages++
		} else if hasResponse && terms.Crawl.Keep == policy.KeepText {
			count.Responses++
		}
	}, `SELECT url, canonical, `+onlyInArchive+`, (SELECT count(*) FROM versions WHERE page_id = pages.id),
		EXISTS (SELECT 1 FROM responses WHERE responses.id = pages.id) FROM pages WHERE site = $1`, name)
	return count, c.Err
}

// DeleteEarlier deletes a site's earlier versions, and whatever else today's crawl.keep would not have kept.
func (s *Store) DeleteEarlier(ctx context.Context, name site.Site) (deleted corpus.SiteSurplus, err error) {
	c := s.db.ReadInBulk(ctx, clearing)
	startedAt := c.Now
	before, err := countEarlier(c, name)
	if err != nil {
		return deleted, err
	}
	err = s.walkVersions(ctx, name, func(Row) bool { return true }, func(c *db.Conn, v version) error {
		_, err := deleteVersion(c, v)
		return err
	})
	if err != nil {
		return deleted, err
	}
	isStored := func(row Row) bool { return row.stored }
	err = s.Walk(ctx, clearing, name, isStored, func(c *db.Conn, row Row) error { return release(c, row, startedAt) })
	if err != nil {
		return deleted, err
	}
	left, err := countEarlier(c, name)
	return before.Without(left), err
}

// release leaves of a page what today's policy keeps, and lets its next reading overwrite it.
func release(c *db.Conn, row Row, startedAt time.Time) error {
	terms, err := policies.Terms(c)
	if err != nil || terms.Crawl.Archives() {
		return err
	}
	if c.Exists(`SELECT 1 FROM pages WHERE id = $1 AND `+onlyInArchive, row.ID) {
		_, err := deleteOnRecord(c, row, startedAt)
		return err
	}
	if held, err := isHeld(c, row); held || err != nil {
		return err
	}
	if terms.Crawl.Keep == policy.KeepText && c.Exec(`DELETE FROM responses WHERE id = $1`, row.ID) > 0 {
		c.OweErasure()
	}
	c.Exec(`UPDATE pages SET released = TRUE WHERE id = $1 AND NOT released`, row.ID)
	return c.Err
}
