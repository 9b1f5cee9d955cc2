package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// urlRow is a known URL as the sweeps see it.
type urlRow struct {
	id      int64
	key     string
	url     site.URL
	outcome Outcome
	stored  bool
}

func idAndURL(row *urlRow) fields { return fields{&row.id, (*urlColumn)(&row.url)} }

func idsOf(rows []urlRow) idList {
	ids := make(idList, len(rows))
	for i, row := range rows {
		ids[i] = row.id
	}
	return ids
}

// Deleting a page from the index takes milliseconds, so few go in one transaction.
const rowsPerSweepStep = 16

// walkSite passes the site's URLs that concern the caller to apply, in short
// transactions that hold the site's row.
func (s *Store) walkSite(ctx context.Context, name site.Site, concerns func(urlRow) bool, apply func(*conn, []urlRow)) error {
	// Waiting for the row lets a step that began before the caller's change finish first.
	if s.engine.dialect().rowLocks {
		if err := s.write(ctx, background, func(c *conn) error { c.lockSites([]site.Site{name}); return nil }); err != nil {
			return err
		}
	}
	return s.scanSite(ctx, name, concerns, func(rows []urlRow) error {
		for chunk := range slices.Chunk(rows, rowsPerSweepStep) {
			err := s.write(ctx, background, func(c *conn) error {
				c.lockSites([]site.Site{name})
				apply(c, chunk)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) scanSite(ctx context.Context, name site.Site, concerns func(urlRow) bool, visit func([]urlRow) error) error {
	for after := ""; ; {
		c := s.read(ctx)
		rows := list(c, func(row *urlRow) fields {
			return fields{&row.id, &row.key, (*urlColumn)(&row.url), &row.outcome, &row.stored}
		},
			`SELECT id, url, url, outcome, EXISTS (SELECT 1 FROM pages WHERE pages.id = urls.id) FROM urls WHERE site = $1 AND url > $2 ORDER BY url LIMIT 1000`, name, after)
		if c.err != nil || len(rows) == 0 {
			return c.err
		}
		after = rows[len(rows)-1].key
		if err := visit(slices.DeleteFunc(rows, func(row urlRow) bool { return !concerns(row) })); err != nil {
			return err
		}
	}
}

// rulesBySite sorts rules under the known sites that they reach.
func (c *conn) rulesBySite(rules []site.Rule) map[site.Site][]site.Rule {
	bySite, crawled := map[site.Site][]site.Rule{}, c.crawledAmong(rules)
	for _, rule := range rules {
		if rule.Scope == site.ScopeDomain {
			reversed := rule.Site.Reversed()
			for _, name := range column[site.Site](c, `SELECT site FROM sites WHERE reversed >= $1 AND reversed < $2`, reversed, afterPrefix(reversed)) {
				bySite[name] = append(bySite[name], rule)
			}
		} else if crawled[rule.Site] {
			bySite[rule.Site] = append(bySite[rule.Site], rule)
		}
	}
	return bySite
}

func coveredBy(rules []site.Rule) func(urlRow) bool {
	return func(row urlRow) bool {
		return slices.ContainsFunc(rules, func(rule site.Rule) bool { return rule.Covers(row.url) })
	}
}

// requeue makes a URL due as if new.
func (c *conn) requeue(id int64) {
	c.exec(`UPDATE urls SET outcome = 'queued', due_at = 1 + ($2 - priority) * $3 + depth WHERE id = $1`, id, MaxPriority, ranksPerPriority)
}
