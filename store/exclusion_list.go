package store

import (
	"context"
	"iter"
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
