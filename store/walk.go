package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// rowsPerRead keeps each reading of a long list short.
const rowsPerRead = 1000

// urlRow is a known URL as the chores see it.
type urlRow struct {
	id      int64
	key     string
	url     site.URL
	outcome Outcome
	stored  bool
	// canonical is the stored page's, if it names another URL of its site.
	canonical       site.URL
	usage           usage.Preferences
	overridesTDMRep bool
}

func idAndURL(row *urlRow) db.Fields { return db.Fields{&row.id, &row.url} }

func (row *urlRow) fields() db.Fields {
	return db.Fields{&row.id, &row.key, &row.url, &row.outcome, &row.stored, &row.canonical, (*usageColumn)(&row.usage), &row.overridesTDMRep}
}

// walkSite passes the site's URLs that concern the caller to apply, in short
// transactions that hold the site's row.
func (s *Store) walkSite(ctx context.Context, op db.Operation, name site.Site, concerns func(urlRow) bool, apply func(*conn, urlRow)) error {
	if err := s.awaitSteps(ctx, op, name); err != nil {
		return err
	}
	for after := ""; ; {
		r := s.readInBulk(ctx, op)
		rows := db.List(r, (*urlRow).fields, `SELECT id, urls.url, urls.url, outcome, pages.url IS NOT NULL, canonical,
			usage, coalesce(overrides_tdmrep, FALSE)
			FROM urls LEFT JOIN pages USING (id) WHERE urls.site = $1 AND urls.url > $2 ORDER BY urls.url LIMIT $3`, name, after, rowsPerRead)
		if r.Err != nil || len(rows) == 0 {
			return r.Err
		}
		after = rows[len(rows)-1].key
		rows = slices.DeleteFunc(rows, func(row urlRow) bool { return !concerns(row) })
		err := forEach(ctx, s, op, rows, func(c *conn, row urlRow) {
			c.frontier().lockSites(name)
			apply(c, row)
		})
		if err != nil {
			return err
		}
	}
}

// awaitSteps lets a step at the site that began before the caller's change finish first.
func (s *Store) awaitSteps(ctx context.Context, op db.Operation, name site.Site) error {
	if !s.read(ctx, op).Dialect.RowLocks {
		return nil // with one writer, it had finished before that change began
	}
	return s.write(ctx, op, db.Background, func(c *conn) error {
		c.frontier().lockSites(name)
		return nil
	})
}

// rulesBySite sorts rules under the known sites that they reach.
func (c *conn) rulesBySite(rules []site.Rule) map[site.Site][]site.Rule {
	bySite, crawled := map[site.Site][]site.Rule{}, c.crawledAmong(rules)
	for _, rule := range rules {
		if rule.Scope == site.ScopeDomain {
			reversed := rule.Site.Reversed()
			for _, name := range db.Column[site.Site](c, `SELECT site FROM sites WHERE reversed >= $1 AND reversed < $2`, reversed, db.AfterPrefix(reversed)) {
				bySite[name] = append(bySite[name], rule)
			}
		} else if crawled[rule.Site] {
			bySite[rule.Site] = append(bySite[rule.Site], rule)
		}
	}
	return bySite
}

// coveredBy is true of the rules' own URLs, and of pages that name one as canonical.
func coveredBy(rules []site.Rule) func(urlRow) bool {
	coverage := site.CoverageOf(rules)
	return func(row urlRow) bool {
		return coverage.Covers(row.url) || row.canonical != site.URL{} && coverage.Covers(row.canonical)
	}
}
