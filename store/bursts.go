package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Window is the time from From up to, but without, To.
type Window struct{ From, To time.Time }

const optOutsInWindow = `FROM exclusions WHERE source = 'form' AND since >= $1 AND since < $2`

// OptOutsIn counts the opt-outs of a window that are still in force and returns the first.
func (s *Store) OptOutsIn(ctx context.Context, window Window, limit int) (count int, first []Exclusion, err error) {
	c := s.readInBulk(ctx, "listing a burst")
	count = db.Value[int](c, `SELECT count(*) `+optOutsInWindow, window.From, window.To)
	first = db.List(c, exclusionFields, `SELECT `+exclusionColumns+` `+optOutsInWindow+` ORDER BY since LIMIT $3`, window.From, window.To, limit)
	return count, first, c.Err
}

// LiftOptOuts lifts a window's opt-outs, apart from those of the sites to keep.
// Exclusions from other sources stay.
func (s *Store) LiftOptOuts(ctx context.Context, window Window, keep []site.Site, by By) (lifted int, err error) {
	r := s.readInBulk(ctx, "lifting a burst")
	rules := slices.DeleteFunc(db.List(r, ruleFields, `SELECT scope, site, path `+optOutsInWindow, window.From, window.To),
		func(rule site.Rule) bool { return slices.Contains(keep, rule.Site) })
	if r.Err != nil {
		return 0, r.Err
	}
	subject := fmt.Sprintf("%s – %s: %d", window.From.Format(time.RFC3339), window.To.Format(time.RFC3339), len(rules))
	if err := s.Audit(ctx, by, ActionLiftBurst, subject); err != nil {
		return 0, err
	}
	job := db.Job[site.Rule]{Op: "lifting a burst", Items: rules, Stride: 16}
	job.Do = func(c *db.Conn, some []site.Rule) int { return s.wrap(c).lift(some, []Source{FromForm}) }
	return job.Run(ctx, s.engine)
}

// IsBurst reports whether at least so many of a window's opt-outs are still in force.
func (s *Store) IsBurst(ctx context.Context, window Window, least int) (bool, error) {
	c := s.readInBulk(ctx, "looking for a burst")
	burst := c.Exists(`SELECT 1 `+optOutsInWindow+` LIMIT 1 OFFSET $3`, window.From, window.To, least-1)
	return burst, c.Err
}
