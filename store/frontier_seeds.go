package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Seed is a starting point.
type Seed struct {
	URL      site.URL
	Priority int
	MaxDepth int
}

// Seeded is the result of adding seeds.
type Seeded struct {
	Added, Present int
	Excluded       []site.URL
}

// AddSeeds queues seeds that no exclusion covers, in short transactions, and
// reports progress in seeds. It sorts them. A URL that was fetched keeps its
// revisit date.
func (f *frontier) AddSeeds(ctx context.Context, seeds []Seed, progress func(done int)) (Seeded, error) {
	// In key order, each transaction touches few pages of the indexes.
	slices.SortStableFunc(seeds, func(a, b Seed) int { return cmp.Compare(a.URL.Site, b.URL.Site) })
	// A slice may be run twice, so what it finds is kept as a set.
	excluded := map[*Seed]bool{}
	job := db.Job[Seed]{Op: "queueing seeds", Items: seeds, Stride: 64, Progress: progress}
	job.Do = func(c *db.Conn, some []Seed) int {
		added, refused := frontierConn{c}.seed(some)
		for i := range some {
			if slices.Contains(refused, some[i].URL) {
				excluded[&some[i]] = true
			}
		}
		return added
	}
	added, err := job.Run(ctx, f.engine)
	result := Seeded{Added: added}
	if err != nil {
		return result, err
	}
	for i := range seeds {
		if excluded[&seeds[i]] {
			result.Excluded = append(result.Excluded, seeds[i].URL)
		}
	}
	result.Present = len(seeds) - len(result.Excluded) - added
	return result, nil
}

// seed queues a few seeds, and returns how many were new and which are excluded.
func (c frontierConn) seed(seeds []Seed) (added int, excluded []site.URL) {
	links := make([]Link, len(seeds))
	for i, seed := range seeds {
		links[i] = Link{URL: seed.URL, Seeded: true, Priority: seed.Priority, MaxDepth: seed.MaxDepth}
	}
	bySite, refused := c.sortLinks(links, Verdict.Excluded)
	for _, link := range refused {
		excluded = append(excluded, link.URL)
	}
	names := slices.Sorted(maps.Keys(bySite))
	var sites, urls []db.Fields
	for _, name := range names {
		priority := 0
		for _, link := range bySite[name] {
			priority = max(priority, link.Priority)
			urls = append(urls, link.row())
		}
		sites = append(sites, db.Fields{string(name), name.Reversed(), true, priority, priority, 1, c.Now})
	}
	c.Insert(`INSERT INTO sites (site, reversed, seeded, seed_priority, priority, due_at, ready_at)`, sites, `ON CONFLICT (site) DO UPDATE SET seeded = TRUE,
		seed_priority = {greatest}(sites.seed_priority, excluded.priority), priority = {greatest}(sites.priority, excluded.priority), due_at = 1,
		ready_at = CASE WHEN sites.lease IS NULL THEN {greatest}(coalesce(sites.not_before, 0), excluded.ready_at) ELSE sites.ready_at END`)
	const untried = `urls.outcome IN ('queued', 'not_public', 'disallowed', 'too_deep', 'excluded')`
	added = c.Insert(insertURLs, urls, `ON CONFLICT (site, url) DO UPDATE SET seeded = TRUE, depth = 0, hops = 0,
		priority = excluded.priority, max_depth = excluded.max_depth,
		due_at = CASE WHEN `+untried+` THEN excluded.due_at ELSE urls.due_at END, outcome = CASE WHEN `+untried+` THEN 'queued' ELSE urls.outcome END
		WHERE NOT urls.seeded OR urls.priority <> excluded.priority OR urls.max_depth <> excluded.max_depth OR urls.outcome IN ('not_public', 'disallowed')`)
	return added, excluded
}
