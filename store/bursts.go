package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Window is the time from From up to, but without, To.
type Window struct{ From, To time.Time }

const optOutsInWindow = `FROM exclusions WHERE source = 'form' AND since >= $1 AND since < $2`

// OptOutsIn counts the opt-outs of a window that are still in force and returns the first.
func (s *Store) OptOutsIn(ctx context.Context, window Window, limit int) (count int, first []Exclusion, err error) {
	c := s.read(ctx)
	count = value[int](c, `SELECT count(*) `+optOutsInWindow, window.From, window.To)
	first = list(c, exclusionFields, `SELECT `+exclusionColumns+` `+optOutsInWindow+` ORDER BY since LIMIT $3`, window.From, window.To, limit)
	return count, first, c.err
}

// LiftOptOuts lifts a window's opt-outs, apart from those of the sites to keep.
// Exclusions from other sources stay.
func (s *Store) LiftOptOuts(ctx context.Context, window Window, keep []site.Site, by By) (lifted int, err error) {
	r := s.read(ctx)
	rules := slices.DeleteFunc(list(r, ruleFields, `SELECT scope, site, path `+optOutsInWindow, window.From, window.To),
		func(rule site.Rule) bool { return slices.Contains(keep, rule.Site) })
	if r.err != nil {
		return 0, r.err
	}
	subject := fmt.Sprintf("%s – %s: %d", window.From.Format(time.RFC3339), window.To.Format(time.RFC3339), len(rules))
	if err := s.Audit(ctx, by, ActionLiftBurst, subject); err != nil {
		return 0, err
	}
	for chunk := range slices.Chunk(rules, LinksPerStep) {
		var liftedNow int
		if err := s.write(ctx, background, func(c *conn) error { liftedNow = c.lift(chunk, []Source{FromForm}); return nil }); err != nil {
			return lifted, err
		}
		lifted += liftedNow
	}
	return lifted, nil
}

// IsBurst reports whether at least so many of a window's opt-outs are still in force.
func (s *Store) IsBurst(ctx context.Context, window Window, least int) (bool, error) {
	c := s.read(ctx)
	burst := c.exists(`SELECT 1 `+optOutsInWindow+` LIMIT 1 OFFSET $3`, window.From, window.To, least-1)
	return burst, c.err
}
