package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ReviewQueue applies new changes to the queue: excluded URLs leave it and
// lifted ones return. The gate does not depend on this; it saves work and tells
// the page feed what was hidden.
func (s *Store) ReviewQueue(ctx context.Context) error {
	for {
		r := s.read(ctx, "reviewing the queue")
		changes, err := s.Changes(ctx, r.counter(reviewedCounter), rowsPerRead)
		if err != nil || len(changes) == 0 {
			return err
		}
		rules := make([]site.Rule, len(changes))
		for i, change := range changes {
			rules[i] = change.Rule
		}
		if err := s.rediscover(ctx, changes); err != nil {
			return err
		}
		if err := s.reviewRules(ctx, rules); err != nil {
			return err
		}
		_, err = s.exec(ctx, "reviewing the queue", db.Background, `UPDATE counters SET value = {greatest}(value, $2) WHERE name = $1`, reviewedCounter, changes[len(changes)-1].Seq)
		// Following a stream of opt-outs one by one would take as many turns as they do.
		if err != nil || len(changes) < rowsPerRead {
			return err
		}
	}
}

func (s *Store) reviewRules(ctx context.Context, rules []site.Rule) error {
	for some := range slices.Chunk(rules, rowsPerRead) {
		r := s.readInBulk(ctx, "reviewing the queue")
		bySite := r.rulesBySite(some)
		if r.Err != nil {
			return r.Err
		}
		for name, rules := range bySite {
			if err := s.reviewSite(ctx, name, rules); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) reviewSite(ctx context.Context, name site.Site, rules []site.Rule) error {
	err := s.walkSite(ctx, "reviewing the queue", name, coveredBy(rules), (*conn).reviewURL)
	if err != nil {
		return err
	}
	return s.write(ctx, "reviewing the queue", db.Background, func(c *conn) error {
		c.frontier().lockSites(name)
		if c.checkOne(name.Home()).WholeSiteSince().IsZero() {
			c.frontier().wake(name)
		} else {
			c.Exec(`UPDATE sites SET ready_at = NULL, not_before = NULL, waiting = $2 WHERE site = $1 AND lease IS NULL`, name, WaitExcluded)
		}
		return nil
	})
}

// A URL that was fetched keeps its revisit date, so that an exclusion and its
// lifting cause no early revisit.
func (c *conn) reviewURL(row urlRow) {
	c.Exec(`UPDATE pages SET seq = NULL WHERE id = $1`, row.id)
	if c.checkOne(row.url).Excluded() {
		c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL WHERE id = $1 AND outcome = $3`, row.id, Excluded, Queued)
	} else if c.Exists(`SELECT 1 FROM urls WHERE id = $1 AND outcome = $2`, row.id, Excluded) {
		c.frontier().requeue(row.id)
	}
}
