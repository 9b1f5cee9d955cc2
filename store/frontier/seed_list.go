package frontier

import (
	"context"
	"maps"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// SeedLine is a seed with what has become of it.
type SeedLine struct {
	Entry
	// Excluded is true while an exclusion keeps the built-in crawler from it.
	Excluded bool
}

// Seeds lists the seeds after one, by site and address. An empty name stands for every site.
func (s *Store) Seeds(ctx context.Context, name site.Site, after site.URL, limit int) ([]SeedLine, error) {
	c := s.db.ReadInBulk(ctx, "listing seeds")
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
	verdicts, err := exclusions.CrawlersVerdicts(c, urls)
	for i, verdict := range verdicts {
		seeds[i].Excluded = verdict.Excluded()
	}
	return seeds, err
}

// Unseed makes a seed an ordinary URL, and returns its ID, or 0 if it is none. evenRemoved also takes one that was a seed before.
func Unseed(c *db.Conn, u site.URL, evenRemoved bool, by audit.By) (int64, error) {
	LockSites(c, u.Site)
	id := db.Value[int64](c, `UPDATE urls SET seeded = FALSE, submitted = FALSE, seed = id
		WHERE site = $1 AND url = $2 AND seeded RETURNING id`, u.Site, u.String())
	if id == 0 && evenRemoved {
		// Only a URL that is or was a seed has a prefix, even an empty one.
		id = db.Value[int64](c, `SELECT id FROM urls WHERE site = $1 AND url = $2 AND (seed = id OR prefix IS NOT NULL)`, u.Site, u.String())
	}
	if id == 0 {
		return 0, c.Err
	}
	c.Exec(`UPDATE sites SET seeded = EXISTS (SELECT 1 FROM urls WHERE seeded AND site = $1),
		seed_priority = (SELECT coalesce(max(priority), 0) FROM urls WHERE seeded AND site = $1) WHERE site = $1`, u.Site)
	logbook.Audit(c, by, audit.RemoveSeed, u.String())
	return id, c.Err
}

// SetAsideUnseeded takes what only removed seeds lead to out of the queue, and shows each URL of theirs to look first.
func (s *Store) SetAsideUnseeded(ctx context.Context, removed map[site.URL]int64, look func(*Entry)) error {
	var names []site.Site
	for u := range removed {
		names = append(names, u.Site)
	}
	c := s.db.ReadInBulk(ctx, "looking for sites without seeds")
	seedless := db.Column[site.Site](c, `SELECT site FROM sites WHERE site {texts $1} AND NOT seeded`, db.Texts(names))
	if c.Err != nil {
		return c.Err
	}
	return s.reviewSeeds(ctx, slices.Collect(maps.Values(removed)), seedless, look)
}
