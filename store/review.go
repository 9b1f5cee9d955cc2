package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// ReviewQueue applies new changes to the queue: excluded URLs leave it and
// lifted ones return. The gate does not depend on this; it saves work and tells
// the page feed what was hidden.
func (s *Store) ReviewQueue(ctx context.Context) error {
	for {
		r := s.read(ctx)
		changes, err := s.Changes(ctx, r.counter(reviewedCounter), rowsPerImportStep)
		if err != nil || len(changes) == 0 {
			return err
		}
		rules := make([]site.Rule, len(changes))
		for i, change := range changes {
			rules[i] = change.Rule
		}
		bySite := r.rulesBySite(rules)
		if r.err != nil {
			return r.err
		}
		for name, rules := range bySite {
			if err := s.reviewSite(ctx, name, rules); err != nil {
				return err
			}
		}
		_, err = s.exec(ctx, background, `UPDATE counters SET value = {greatest}(value, $2) WHERE name = $1`, reviewedCounter, changes[len(changes)-1].Seq)
		if err != nil {
			return err
		}
	}
}

func (s *Store) reviewSite(ctx context.Context, name site.Site, rules []site.Rule) error {
	err := s.walkSite(ctx, name, coveredBy(rules), func(c *conn, rows []urlRow) {
		urls := make([]site.URL, len(rows))
		for i, row := range rows {
			urls[i] = row.url
		}
		for i, verdict := range c.check(urls) {
			c.reviewURL(rows[i], verdict)
		}
		c.exec(`UPDATE pages SET seq = NULL WHERE id {ids $1}`, idsOf(rows))
	})
	if err != nil {
		return err
	}
	return s.write(ctx, background, func(c *conn) error {
		c.lockSites([]site.Site{name})
		if c.checkOne(name.Home()).WholeSiteSince().IsZero() {
			c.wake(name)
		} else {
			c.exec(`UPDATE sites SET ready_at = NULL, not_before = NULL, waiting = $2 WHERE site = $1 AND lease IS NULL`, name, WaitExcluded)
		}
		return nil
	})
}

// A URL that was fetched keeps its revisit date, so that an exclusion and its
// lifting cause no early revisit.
func (c *conn) reviewURL(row urlRow, verdict Verdict) {
	if verdict.Excluded() {
		c.exec(`UPDATE urls SET outcome = $2, due_at = NULL WHERE id = $1 AND outcome = $3`, row.id, Excluded, Queued)
	} else if c.exists(`SELECT 1 FROM urls WHERE id = $1 AND outcome = $2`, row.id, Excluded) {
		c.requeue(row.id)
	}
}
