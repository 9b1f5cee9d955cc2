package pages

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Row is a URL of the crawl, with a little of its page. The two share an ID.
type Row struct {
	ID      int64
	URL     site.URL
	Outcome frontier.Outcome
	key     string
	stored  bool
	// canonical is the stored page's, if it names another URL of its site.
	canonical       site.URL
	usage           usage.Preferences
	overridesTDMRep bool
	// hidden is what the count of hidden pages has.
	hidden, shelved bool
}

func idAndURL(row *Row) db.Fields { return db.Fields{&row.ID, &row.URL} }

func (row *Row) fields() db.Fields {
	return db.Fields{&row.ID, &row.key, &row.URL, &row.Outcome, &row.stored, &row.canonical, (*usageColumn)(&row.usage), &row.overridesTDMRep,
		&row.hidden, &row.shelved}
}

// CoveredBy is true of the rules' own URLs, and of pages that name one as canonical.
func CoveredBy(rules []site.Rule) func(Row) bool {
	coverage := site.CoverageOf(rules)
	return func(row Row) bool {
		return coverage.Covers(row.URL) || row.canonical != site.URL{} && coverage.Covers(row.canonical)
	}
}

// Walk passes the site's URLs that concern the caller to apply, in short transactions that lock the site.
func (s *Store) Walk(ctx context.Context, op db.Operation, name site.Site, concerns func(Row) bool, apply func(*db.Conn, Row) error) error {
	if err := s.awaitSteps(ctx, op, name); err != nil {
		return err
	}
	for after := ""; ; {
		r := s.db.ReadInBulk(ctx, op)
		rows := db.List(r, (*Row).fields, `SELECT id, urls.url, urls.url, outcome, pages.url IS NOT NULL, canonical,
			usage, coalesce(overrides_tdmrep, FALSE), hidden_at IS NOT NULL, coalesce(shelved, FALSE)
			FROM urls LEFT JOIN pages USING (id) WHERE urls.site = $1 AND urls.url > $2 ORDER BY urls.url LIMIT $3`, name, after, db.RowsPerRead)
		if r.Err != nil || len(rows) == 0 {
			return r.Err
		}
		after = rows[len(rows)-1].key
		rows = slices.DeleteFunc(rows, func(row Row) bool { return !concerns(row) })
		err := db.ForEach(ctx, s.db, op, rows, func(c *db.Conn, row Row) error {
			frontier.LockSites(c, name)
			return apply(c, row)
		})
		if err != nil {
			return err
		}
	}
}

// forSites calls work for each site that has pages.
func (s *Store) forSites(ctx context.Context, work func(site.Site) error) error {
	c := s.db.ReadInBulk(ctx, "listing the sites that have pages")
	var name site.Site
	for c.Get(db.Fields{&name}, `SELECT site FROM pages WHERE site > $1 ORDER BY site LIMIT 1`, name) {
		if err := work(name); err != nil {
			return err
		}
	}
	return c.Err
}

// awaitSteps lets a step at the site that began before the caller's change finish first.
func (s *Store) awaitSteps(ctx context.Context, op db.Operation, name site.Site) error {
	if !s.db.Read(ctx, op).Dialect.RowLocks {
		return nil // with one writer, it had finished before that change began
	}
	return s.db.Write(ctx, op, db.Background, func(c *db.Conn) error {
		frontier.LockSites(c, name)
		return nil
	})
}

// WithQueries returns the pages that have parameters, on the sites where some path is excluded.
func WithQueries(c *db.Conn) ([]Row, error) {
	rows := db.List(c, idAndURL, `SELECT id, url FROM pages
		WHERE site IN (SELECT site FROM exclusions WHERE path <> '') AND (url LIKE '%?%' OR url LIKE '%;%')`)
	return rows, c.Err
}
