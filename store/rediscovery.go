package store

import (
	"context"
	"math"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// rediscover looks for the pages of lifted takedowns, whose URLs went with them.
// The log of deletions names recent ones, and links lead to the rest.
func (s *Store) rediscover(ctx context.Context, changes []Change) error {
	const op = "queueing the pages of a lifted takedown"
	var lifted []site.Rule
	for _, change := range changes {
		if change.Op == OpRemove && change.Source == FromCase {
			lifted = append(lifted, change.Rule)
		}
	}
	if len(lifted) == 0 {
		return nil
	}
	r := s.readInBulk(ctx, op)
	for name, rules := range r.rulesBySite(lifted) {
		if !r.Exists(`SELECT 1 FROM deletions WHERE site = $1`, name) {
			continue
		}
		if err := forEach(ctx, s, op, r.deletedURLs(name, rules), (*conn).queueAgain); err != nil {
			return err
		}
		if err := s.walkSite(ctx, op, name, func(urlRow) bool { return true }, (*conn).rereadLinks); err != nil {
			return err
		}
	}
	return r.Err
}

func (c *conn) deletedURLs(name site.Site, rules []site.Rule) (deleted []site.URL) {
	var u site.URL
	coverage := site.CoverageOf(rules)
	c.Each(db.Fields{&u}, func() {
		if u.Site == name && coverage.Covers(u) {
			deleted = append(deleted, u)
		}
	}, `SELECT DISTINCT url FROM removals WHERE {position}(url, $1) > 0`, string(name))
	return deleted
}

// queueAgain gives a URL the place of one that a seed links to.
func (c *conn) queueAgain(u site.URL) {
	c.frontier().lockSites(u.Site)
	maxDepth := db.Value[int](c, `SELECT coalesce((SELECT max_depth FROM urls WHERE site = $1 LIMIT 1), 1)`, u.Site)
	link := Link{URL: u, Depth: min(1, maxDepth), MaxDepth: maxDepth}
	c.frontier().discover(u.Site, Discovery{Links: []Link{link}, MaxPerSite: math.MaxInt32})
}

// rereadLinks makes the next request for a URL ask for all of it, and brings that of a seed or listing forward.
func (c *conn) rereadLinks(row urlRow) {
	c.frontier().readInFull(row.id)
	if c.Exists(`SELECT 1 FROM urls WHERE id = $1 AND (seeded OR listing)`, row.id) {
		c.Exec(`UPDATE urls SET due_at = $2 WHERE id = $1 AND due_at > $2`, row.id, c.Now)
	}
}
