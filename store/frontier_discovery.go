package store

import (
	"context"
	"maps"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Discovery is links to queue, with the policy's bounds.
type Discovery struct {
	Links []Link
	// Skipped is saved only with a Step.
	Skipped    []SkippedLink
	SeededOnly bool
	MaxPerSite int
	// MaxPerDomain bounds the sites under one registered domain that links may add, unless it is 0.
	MaxPerDomain int
}

// Discover queues links for the holder of a lease, a few at a time.
func (f *frontier) Discover(ctx context.Context, lease Lease, found Discovery) error {
	const linksPerStride = 32
	for links := range slices.Chunk(found.Links, 32*linksPerStride) {
		job := db.Job[Link]{Op: "queueing links", Items: links, Stride: linksPerStride}
		job.Do = func(conn *db.Conn, some []Link) (skipped int) {
			c, part := frontierConn{conn}, found
			part.Links = some
			c.lockSites(sitesTouched(lease, part)...)
			if !c.holds(lease) {
				return len(some)
			}
			c.discover(lease.Site, part)
			return 0
		}
		skipped, err := job.Run(ctx, f.engine)
		if err != nil {
			return err
		}
		if skipped > 0 {
			return ErrLeaseLost
		}
	}
	return nil
}

// sitesTouched returns the sites whose rows a discovery may change.
func sitesTouched(lease Lease, found Discovery) []site.Site {
	names := []site.Site{lease.Site}
	for _, link := range found.Links {
		if !slices.Contains(names, link.URL.Site) {
			names = append(names, link.URL.Site)
		}
	}
	return names
}

// sortLinks drops repeated links and those that are refused, and groups the rest by site.
func (c frontierConn) sortLinks(links []Link, refused func(Verdict) bool) (bySite map[site.Site][]Link, excluded []Link) {
	urls := make([]site.URL, len(links))
	for i, link := range links {
		urls[i] = link.URL
	}
	bySite = map[site.Site][]Link{}
	seen := make(map[site.URL]bool, len(links))
	for i, verdict := range c.verdicts(urls) {
		if refused(verdict) {
			excluded = append(excluded, links[i])
		} else if !seen[urls[i]] {
			seen[urls[i]] = true
			bySite[urls[i].Site] = append(bySite[urls[i].Site], links[i])
		}
	}
	return bySite, excluded
}

// discover queues a few links that a site has led to.
func (c frontierConn) discover(own site.Site, found Discovery) {
	if len(found.Links) == 0 {
		return
	}
	// A link into an excluded section is queued and then set aside, so that lifting the section brings it back.
	bySite, _ := c.sortLinks(found.Links, Verdict.leavesNoTrace)
	host := introducer{frontierConn: c, site: own, maxPerDomain: found.MaxPerDomain}
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		if name != own && !found.SeededOnly {
			host.introduce(name)
		}
		var seeded bool
		var discovered int
		if !c.Get(db.Fields{&seeded, &discovered}, `SELECT seeded, discovered FROM sites WHERE site = $1`, name) || (found.SeededOnly && !seeded) {
			continue
		}
		added := c.enqueue(bySite[name], found.MaxPerSite-discovered)
		if added > 0 {
			c.countDiscovered(name, added)
		}
		if added > 0 && name != own {
			c.wake(name)
		}
	}
}

// ensureSite gives a site its row.
func (c frontierConn) ensureSite(name site.Site) {
	c.Exec(`INSERT INTO sites (site, reversed) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, name.Reversed())
}

// A URL only names an older one as where it was found, since SQLite gives the latest ID out again once its row is deleted.
const (
	awaitsFirstFetch = `urls.outcome IN ('queued', 'too_deep', 'outside', 'unseeded')`
	foundAgain       = `ON CONFLICT (site, url) DO UPDATE SET depth = excluded.depth, max_depth = excluded.max_depth, seed = excluded.seed,
			hops = excluded.hops, listing = urls.listing OR excluded.listing, etag = NULL, modified = NULL,
			found_as = excluded.found_as, found_on = CASE WHEN excluded.found_on < urls.id THEN excluded.found_on END,
			due_at = CASE WHEN ` + awaitsFirstFetch + ` THEN excluded.due_at ELSE urls.due_at END,
			outcome = CASE WHEN ` + awaitsFirstFetch + ` THEN 'queued' ELSE urls.outcome END
		WHERE urls.outcome IN ('too_deep', 'outside', 'unseeded')
			OR urls.depth > excluded.depth AND (urls.outcome = 'queued' OR urls.seed <> excluded.seed)`
)

// enqueue adds at most room of one site's links. One that is waiting already
// moves up if it has now been found nearer to a seed. One that was out of reach
// comes back, and a page that is nearer to another seed is next read in full for it.
func (c frontierConn) enqueue(links []Link, room int) (added int) {
	for len(links) > 0 && added < room {
		rows := make([]db.Fields, min(len(links), room-added))
		for i := range rows {
			rows[i] = links[i].row()
		}
		links = links[len(rows):]
		added += c.Insert(insertURLs, rows, foundAgain)
	}
	return added
}
