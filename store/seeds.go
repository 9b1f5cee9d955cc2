package store

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// SeedLine is a seed with what has become of it.
type SeedLine struct {
	Entry
	// Excluded is true while an exclusion keeps the built-in crawler from it.
	Excluded bool
}

// Seeds lists the seeds after one, by site and address. An empty name stands for every site.
func (s *Store) Seeds(ctx context.Context, name site.Site, after site.URL, limit int) ([]SeedLine, error) {
	c := s.readInBulk(ctx, "listing seeds")
	var where db.Where
	where.And(`(site, url) > (?, ?)`, string(after.Site), after.String())
	if name != "" {
		where.And(`site = ?`, name)
	}
	query := selectEntries + `seeded AND ` + where.SQL() + ` ORDER BY site, url LIMIT ` + where.Bind(limit)
	seeds := db.List(c, (*SeedLine).fields, query, where.Args()...)
	urls := make([]site.URL, len(seeds))
	for i := range seeds {
		urls[i] = seeds[i].URL
	}
	for i, verdict := range c.check(urls) {
		seeds[i].Excluded = verdict.Excluded()
	}
	return seeds, c.Err
}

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

// RemoveSeeds stops the crawl of seeds and of what was found from them, and excludes nothing.
// With deletePages it also takes a seed that has been removed before.
func (s *Store) RemoveSeeds(ctx context.Context, urls []site.URL, deletePages bool, by By) (Unseeding, error) {
	const op = "removing seeds"
	var result Unseeding
	ids, isSeedless := map[site.URL]int64{}, map[site.Site]bool{}
	err := forEach(ctx, s, op, urls, func(c *conn, u site.URL) {
		if id := c.unseed(u, deletePages, by); id != 0 {
			ids[u] = id
			isSeedless[u.Site] = !c.Exists(`SELECT 1 FROM urls WHERE seeded AND site = $1`, u.Site)
		}
	})
	if err != nil {
		return result, err
	}
	result.Removed = len(ids)
	result.Unknown = slices.DeleteFunc(slices.Clone(urls), func(u site.URL) bool { return ids[u] != 0 })
	maps.DeleteFunc(isSeedless, func(_ site.Site, seedless bool) bool { return !seedless })
	review, err := s.reviewReach(ctx, slices.Collect(maps.Values(ids)), slices.Collect(maps.Keys(isSeedless)))
	if err != nil {
		return result, err
	}
	for name, count := range review.setAside {
		result.SetAside += count
		if err := s.letOtherSeedsAdopt(ctx, name); err != nil {
			return result, err
		}
	}
	result.Pages, result.Deleted, err = s.leavePages(ctx, review.unseeded, deletePages)
	return result, err
}

// unseed returns the seed's ID, or 0 if the URL is none.
func (c *conn) unseed(u site.URL, evenRemoved bool, by By) int64 {
	c.frontier().lockSites(u.Site)
	id := db.Value[int64](c, `UPDATE urls SET seeded = FALSE, submitted = FALSE, seed = id WHERE site = $1 AND url = $2 AND seeded RETURNING id`, u.Site, u.String())
	if id == 0 && evenRemoved {
		// Only a URL that is or was a seed has a prefix, even an empty one.
		id = db.Value[int64](c, `SELECT id FROM urls WHERE site = $1 AND url = $2 AND (seed = id OR prefix IS NOT NULL)`, u.Site, u.String())
	}
	if id == 0 {
		return 0
	}
	c.Exec(`UPDATE sites SET seeded = EXISTS (SELECT 1 FROM urls WHERE seeded AND site = $1),
		seed_priority = (SELECT coalesce(max(priority), 0) FROM urls WHERE seeded AND site = $1) WHERE site = $1`, u.Site)
	c.rankSite(u.Site)
	c.audit(by, ActionRemoveSeed, u.String())
	return id
}

// letOtherSeedsAdopt has the site's other pages read in full at their next visit, since they may link to what was set aside.
func (s *Store) letOtherSeedsAdopt(ctx context.Context, name site.Site) error {
	staysInCrawl := func(row urlRow) bool { return !row.outcome.IsOutOfReach() && row.outcome != Queued }
	return s.walkSite(ctx, "removing seeds", name, staysInCrawl, func(c *conn, row urlRow) { c.frontier().readInFull(row.id) })
}

func (s *Store) leavePages(ctx context.Context, rows []urlRow, deletePages bool) (staying, deleted int, err error) {
	const op = "deleting a removed seed's pages"
	count := func() (stored int, err error) {
		c := s.readInBulk(ctx, op)
		for some := range slices.Chunk(rows, rowsPerRead) {
			ids := make(db.IDList, len(some))
			for i, row := range some {
				ids[i] = row.id
			}
			stored += db.Value[int](c, `SELECT count(*) FROM pages WHERE id {ids $1}`, ids)
		}
		return stored, c.Err
	}
	before, err := count()
	if err != nil || !deletePages || before == 0 {
		return before, 0, err
	}
	err = forEach(ctx, s, op, rows, func(c *conn, row urlRow) {
		c.frontier().lockSites(row.url.Site)
		c.deletePage(row)
	})
	if err != nil {
		return before, 0, err
	}
	staying, err = count()
	return staying, before - staying, err
}

// AuditSeeds records that seeds are about to be added: the URL of a single one, or else their number.
func (s *Store) AuditSeeds(ctx context.Context, by By, seeds []Seed) error {
	if len(seeds) == 1 {
		return s.Audit(ctx, by, ActionSeed, seeds[0].URL.String())
	}
	return s.Audit(ctx, by, ActionSeed, strconv.Itoa(len(seeds)))
}
