package store

import (
	"context"
	"maps"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Discovery is links to queue, with the policy's bounds.
type Discovery struct {
	Links      []Link
	SeededOnly bool
	MaxPerSite int
}

// Discover queues links for the holder of a lease, a few at a time.
func (s *Store) Discover(ctx context.Context, lease Lease, found Discovery) error {
	for links := range slices.Chunk(found.Links, LinksPerStep) {
		found.Links = links
		held := false
		err := s.write(ctx, batched, func(c *conn) error {
			c.lockSites(found.sitesWith(lease.Site))
			if held = c.holds(lease); held {
				c.discover(lease.Site, found)
			}
			return nil
		})
		if err != nil {
			return err
		}
		if !held {
			return ErrLeaseLost
		}
	}
	return nil
}

// LinksPerStep is the most links that one short transaction should queue.
const LinksPerStep = 256

func (d Discovery) sitesWith(own site.Site) []site.Site {
	names := []site.Site{own}
	for _, link := range d.Links {
		if !slices.Contains(names, link.URL.Site) {
			names = append(names, link.URL.Site)
		}
	}
	return names
}

// sortLinks drops repeated links and those whose verdict is refused, and groups the rest by site.
func (c *conn) sortLinks(links []Link, refused func(Verdict) bool) (bySite map[site.Site][]Link, excluded []Link) {
	urls := make([]site.URL, len(links))
	for i, link := range links {
		urls[i] = link.URL
	}
	bySite = map[site.Site][]Link{}
	seen := make(map[site.URL]bool, len(links))
	for i, verdict := range c.check(urls) {
		if refused(verdict) {
			excluded = append(excluded, links[i])
		} else if !seen[urls[i]] {
			seen[urls[i]] = true
			bySite[urls[i].Site] = append(bySite[urls[i].Site], links[i])
		}
	}
	return bySite, excluded
}

func (c *conn) discover(own site.Site, found Discovery) {
	if len(found.Links) == 0 {
		return
	}
	// A link into an excluded section is queued and then set aside, so that lifting the section brings it back.
	bySite, _ := c.sortLinks(found.Links, Verdict.leavesNoTrace)
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		if name != own && !found.SeededOnly {
			c.ensureSite(name)
		}
		var seeded bool
		var discovered int
		if !c.get(fields{&seeded, &discovered}, `SELECT seeded, discovered FROM sites WHERE site = $1`, name) || (found.SeededOnly && !seeded) {
			continue
		}
		added := c.enqueue(bySite[name], found.MaxPerSite-discovered)
		if added > 0 {
			c.exec(`UPDATE sites SET discovered = discovered + $2 WHERE site = $1`, name, added)
		}
		if added > 0 && name != own {
			c.wake(name)
		}
	}
}

func (c *conn) ensureSite(name site.Site) {
	c.exec(`INSERT INTO sites (site, reversed) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, name.Reversed())
}

// enqueue adds at most room of one site's links. One that is waiting already
// moves up if it has now been found nearer to a seed.
func (c *conn) enqueue(links []Link, room int) (added int) {
	for len(links) > 0 && added < room {
		rows := make([]fields, min(len(links), room-added))
		for i := range rows {
			rows[i] = links[i].row()
		}
		links = links[len(rows):]
		added += c.insert(insertURLs, rows, `ON CONFLICT (site, url) DO UPDATE SET depth = excluded.depth, due_at = excluded.due_at, outcome = 'queued'
			WHERE urls.outcome IN ('queued', 'too_deep') AND urls.depth > excluded.depth`)
	}
	return added
}
