package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ExclusionsAfter returns, in key order, the exclusions after one whose sites
// start with prefix.
func (s *Store) ExclusionsAfter(ctx context.Context, prefix string, after Exclusion, limit int) ([]Exclusion, error) {
	prefix = db.Storable(prefix)
	c := s.readInBulk(ctx, "listing exclusions")
	page := db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions
		WHERE (site, path, scope, source) > ($1, $2, $3, $4) AND site < $5 ORDER BY site, path, scope, source LIMIT $6`,
		max(db.Storable(string(after.Site)), prefix), db.Storable(after.Path), db.Storable(string(after.Scope)), db.Storable(string(after.Source)), db.AfterPrefix(prefix), limit)
	return page, c.Err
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
// rules that were not in force before.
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

// CountNew says how many rules an import would put in force.
func (s *Store) CountNew(ctx context.Context, entries []Exclusion) (count int, err error) {
	seen := make(map[site.Rule]bool, len(entries))
	c := s.readInBulk(ctx, "previewing an import")
	for chunk := range slices.Chunk(entries, rowsPerRead) {
		inForce := c.sourcesOf(rulesOf(chunk))
		for _, e := range chunk {
			if !seen[e.Rule] && len(inForce[e.Rule]) == 0 {
				count++
			}
			seen[e.Rule] = true
		}
	}
	return count, c.Err
}
