package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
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

const rowsPerImportStep = 1000

// AddSeeds queues seeds that no exclusion covers, in short transactions, and
// reports progress in seeds. It sorts them. A URL that was fetched keeps its
// revisit date.
func (s *Store) AddSeeds(ctx context.Context, seeds []Seed, progress func(done int)) (Seeded, error) {
	// In key order, each transaction touches few pages of the indexes.
	slices.SortStableFunc(seeds, func(a, b Seed) int { return cmp.Compare(a.URL.Site, b.URL.Site) })
	var total Seeded
	for chunk := range slices.Chunk(seeds, rowsPerImportStep) {
		var part Seeded
		if err := s.write(ctx, background, func(c *conn) error { part = c.seed(chunk); return nil }); err != nil {
			return total, err
		}
		total = Seeded{Added: total.Added + part.Added, Present: total.Present + part.Present, Excluded: append(total.Excluded, part.Excluded...)}
		if progress != nil {
			progress(len(chunk))
		}
	}
	return total, nil
}

func (c *conn) seed(seeds []Seed) (result Seeded) {
	links := make([]Link, len(seeds))
	for i, seed := range seeds {
		links[i] = Link{URL: seed.URL, Seeded: true, Priority: seed.Priority, MaxDepth: seed.MaxDepth}
	}
	bySite, excluded := c.sortLinks(links, Verdict.Excluded)
	for _, link := range excluded {
		result.Excluded = append(result.Excluded, link.URL)
	}
	names := slices.Sorted(maps.Keys(bySite))
	var sites, urls []fields
	for _, name := range names {
		priority := 0
		for _, link := range bySite[name] {
			priority = max(priority, link.Priority)
			urls = append(urls, link.row())
		}
		sites = append(sites, fields{string(name), name.Reversed(), true, priority, priority, 1, c.now})
	}
	c.insert(`INSERT INTO sites (site, reversed, seeded, seed_priority, priority, due_at, ready_at)`, sites, `ON CONFLICT (site) DO UPDATE SET seeded = TRUE,
		seed_priority = {greatest}(sites.seed_priority, excluded.priority), priority = {greatest}(sites.priority, excluded.priority), due_at = 1,
		ready_at = CASE WHEN sites.lease IS NULL THEN {greatest}(coalesce(sites.not_before, 0), excluded.ready_at) ELSE sites.ready_at END`)
	const untried = `urls.outcome IN ('queued', 'not_public', 'disallowed', 'too_deep', 'excluded')`
	result.Added = c.insert(insertURLs, urls, `ON CONFLICT (site, url) DO UPDATE SET seeded = TRUE, depth = 0, hops = 0,
		priority = excluded.priority, max_depth = excluded.max_depth,
		due_at = CASE WHEN `+untried+` THEN excluded.due_at ELSE urls.due_at END, outcome = CASE WHEN `+untried+` THEN 'queued' ELSE urls.outcome END
		WHERE NOT urls.seeded OR urls.priority <> excluded.priority OR urls.max_depth <> excluded.max_depth OR urls.outcome IN ('not_public', 'disallowed')`)
	result.Present = len(seeds) - len(excluded) - result.Added
	return result
}
