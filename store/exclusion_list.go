package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ExclusionsAfter returns, in key order, the exclusions after one whose sites
// start with prefix.
func (s *Store) ExclusionsAfter(ctx context.Context, prefix string, after Exclusion, limit int) ([]Exclusion, error) {
	prefix = db.Storable(prefix)
	after.Site = max(after.asCursor().Site, site.Site(prefix))
	c := s.readInBulk(ctx, "listing exclusions")
	page := db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions
		WHERE `+afterExclusion+` AND site < $6 ORDER BY `+exclusionOrder+` LIMIT $7`, after.asCursor().key(db.AfterPrefix(prefix), limit)...)
	return page, c.Err
}

const (
	exclusionOrder = `site, path, scope, source, uses`
	afterExclusion = `(` + exclusionOrder + `) > ($1, $2, $3, $4, $5)`
)

// asCursor makes a key that came in a link fit for a query.
func (e Exclusion) asCursor() Exclusion {
	e.Site, e.Path = site.Site(db.Storable(string(e.Site))), db.Storable(e.Path)
	e.Scope, e.Source = site.Scope(db.Storable(string(e.Scope))), Source(db.Storable(string(e.Source)))
	return e
}

// HasNarrowExclusions reports whether any exclusion refuses only some uses.
func (s *Store) HasNarrowExclusions(ctx context.Context) (bool, error) {
	c := s.read(ctx, "looking for exclusions of some uses")
	found := c.Exists(`SELECT 1 FROM exclusions WHERE uses <> 0`)
	return found, c.Err
}

// Exclusions yields every exclusion in key order.
func (s *Store) Exclusions(ctx context.Context) iter.Seq2[Exclusion, error] {
	return paged(func(last Exclusion) ([]Exclusion, error) { return s.ExclusionsAfter(ctx, "", last, 2000) })
}

// paged walks a table in short reads, so that a slow consumer holds no snapshot open.
func paged[Row any](next func(last Row) ([]Row, error)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var last Row
		for {
			rows, err := next(last)
			if err != nil {
				yield(last, err)
				return
			}
			if len(rows) == 0 {
				return
			}
			for _, last = range rows {
				if !yield(last, nil) {
					return
				}
			}
		}
	}
}

// Import adds exclusions in short transactions, so that the form keeps
// answering, and reports progress in entries. It sorts them. added counts the
// entries that refuse more than was refused before.
func (s *Store) Import(ctx context.Context, entries []Exclusion, by By, progress func(done int)) (added int, err error) {
	// In key order, each transaction touches few pages of the table.
	slices.SortStableFunc(entries, func(a, b Exclusion) int { return cmp.Compare(a.Site, b.Site) })
	if err := s.Audit(ctx, by, ActionImport, strconv.Itoa(len(entries))); err != nil {
		return 0, err
	}
	job := db.Job[Exclusion]{Op: "importing exclusions", Items: entries, Stride: 128, Progress: progress}
	job.Do = func(c *db.Conn, some []Exclusion) int {
		_, addedNow := s.wrap(c).exclude(some)
		return addedNow
	}
	return job.Run(ctx, s.engine)
}

// CountNew says how many entries an import would count as added.
func (s *Store) CountNew(ctx context.Context, entries []Exclusion) (count int, err error) {
	seen := make(map[site.Rule]usage.Set, len(entries))
	c := s.readInBulk(ctx, "previewing an import")
	for chunk := range slices.Chunk(entries, rowsPerRead) {
		inForce := c.exclusionsAt(rulesOf(chunk))
		for _, e := range chunk {
			refused, found := seen[e.Rule]
			if !found {
				refused = inForce[e.Rule].Refused()
			}
			if !refused.Includes(e.Uses) {
				count++
			}
			seen[e.Rule] = refused.With(e.Uses)
		}
	}
	return count, c.Err
}
