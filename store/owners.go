package store

import (
	"context"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// ByOwner stands in the audit log for whoever has proved control.
var ByOwner = By{Actor: "verified owner"}

// SetWishes replaces what a site's owner has asked for.
func (s *Store) SetWishes(ctx context.Context, name site.Site, w policy.Wishes) error {
	return s.write(ctx, urgent, func(c *conn) error {
		c.ensureSite(name)
		c.exec(`UPDATE sites SET owner_delay = $2, owner_cap = $3, quiet_from = $4, quiet_to = $5, paused_until = $6 WHERE site = $1`,
			name, w.Delay, w.DailyCap, w.QuietFrom, w.QuietTo, w.PausedUntil)
		c.reconsider(name)
		subject := fmt.Sprintf("%s: %s, %d, %d–%d", name, w.Delay, w.DailyCap, w.QuietFrom, w.QuietTo)
		if !w.PausedUntil.IsZero() {
			subject += ", " + w.PausedUntil.Format(time.DateOnly)
		}
		c.audit(ByOwner, ActionThrottle, subject)
		return nil
	})
}

// ExcludeAsOwner adds an owner's exclusion. With deleteNow its pages are hidden
// whatever the policy says, and deleted by the next sweep.
func (s *Store) ExcludeAsOwner(ctx context.Context, rule site.Rule, deleteNow bool) error {
	return s.write(ctx, urgent, func(c *conn) error {
		c.exclude([]Exclusion{{Rule: rule, Source: FromOwner}})
		c.audit(ByOwner, ActionExclude, rule.String())
		if deleteNow {
			c.exec(`UPDATE exclusions SET hides = TRUE, purge_at = $5 WHERE site = $1 AND path = $2 AND scope = $3 AND source = $4`, rule.Site, rule.Path, rule.Scope, FromOwner, c.now)
			c.audit(ByOwner, ActionDeletePages, rule.String())
		}
		return nil
	})
}

// Submit queues a suggested site, or with review opens a case for it unless it
// is seeded or has one. It reports whether the site waits for staff.
func (s *Store) Submit(ctx context.Context, home site.URL, review bool, due time.Duration) (waits bool, err error) {
	r := s.read(ctx)
	seeded := r.exists(`SELECT 1 FROM sites WHERE site = $1 AND seeded`, home.Site)
	waits = r.exists(`SELECT 1 FROM cases JOIN case_targets ON case_id = id WHERE site = $1 AND kind = $2 AND closed_at IS NULL`, home.Site, Submission)
	switch {
	case seeded, r.err != nil:
		return false, r.err
	case !review:
		_, err = s.AddSeeds(ctx, []Seed{{URL: home, MaxDepth: policy.MaxDepth}}, nil)
		return false, err
	case waits:
		return true, nil
	}
	_, _, err = s.OpenCase(ctx, Request{Kind: Submission, Targets: []site.Rule{home.Site.Rule()}, Seed: home}, due)
	return true, err
}
