package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// ExclusionsAfter returns, in key order, the exclusions after one whose sites
// start with prefix.
func (s *Store) ExclusionsAfter(ctx context.Context, prefix string, after Exclusion, limit int) ([]Exclusion, error) {
	prefix = storable(prefix)
	c := s.read(ctx)
	page := list(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions
		WHERE (site, path, scope, source) > ($1, $2, $3, $4) AND site < $5 ORDER BY site, path, scope, source LIMIT $6`,
		max(storable(string(after.Site)), prefix), storable(after.Path), storable(string(after.Scope)), storable(string(after.Source)), afterPrefix(prefix), limit)
	return page, c.err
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
	for chunk := range slices.Chunk(entries, rowsPerImportStep) {
		var addedNow int
		if err := s.write(ctx, background, func(c *conn) error { _, addedNow = c.exclude(chunk); return nil }); err != nil {
			return added, err
		}
		added += addedNow
		progress(len(chunk))
	}
	return added, nil
}

// CountNew says how many rules an import would put in force.
func (s *Store) CountNew(ctx context.Context, entries []Exclusion) (count int, err error) {
	seen := make(map[site.Rule]bool, len(entries))
	c := s.read(ctx)
	for chunk := range slices.Chunk(entries, rowsPerImportStep) {
		inForce := c.sourcesOf(rulesOf(chunk))
		for _, e := range chunk {
			if !seen[e.Rule] && len(inForce[e.Rule]) == 0 {
				count++
			}
			seen[e.Rule] = true
		}
	}
	return count, c.err
}
