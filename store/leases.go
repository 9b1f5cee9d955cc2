package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// LeaseTime is how long a site stays with a worker that has stopped renewing.
const LeaseTime = 10 * time.Second

// leaseMargin is the least that must be left of a lease to start a request.
const leaseMargin = 3 * time.Second

// MaxPriority is the most urgent priority; 0 is the usual one.
const MaxPriority = 9

// The reasons for which Permit refuses.
var (
	ErrLeaseLost  = errors.New("the lease on the site is gone")
	ErrPaused     = errors.New("crawling is paused")
	ErrSuperseded = errors.New("another policy has been published")
)

// Lease is one worker's sole right to a site.
type Lease struct {
	Site  site.Site
	token int64
}

// Pace is what the crawler remembers of a site's last requests.
type Pace struct {
	LastDone     time.Time
	LastTook     time.Duration
	Failures     int
	BackoffUntil time.Time
	Requests     int64
}

// SiteState is what decides whether a site may be fetched now.
type SiteState struct {
	Seeded bool
	Pace
	Staff policy.Limits
	Owner policy.Wishes
}

const settingColumns = `seeded, staff_delay, staff_cap, owner_delay, owner_cap, quiet_from, quiet_to, paused_until`

func (s *SiteState) settingFields() fields {
	return fields{&s.Seeded, &s.Staff.Delay, &s.Staff.DailyCap, &s.Owner.Delay, &s.Owner.DailyCap, &s.Owner.QuietFrom, &s.Owner.QuietTo, &s.Owner.PausedUntil}
}

const stateColumns = settingColumns + `, last_done, last_took, failures, backoff_until, requests`

func (s *SiteState) fields() fields {
	return append(s.settingFields(), &s.LastDone, &s.LastTook, &s.Failures, &s.BackoffUntil, &s.Requests)
}

// Claim is a newly leased site.
type Claim struct {
	Lease
	SiteState
}

var readyByPriority = func() string {
	tiers := make([]string, MaxPriority+1)
	for priority := range tiers {
		tiers[priority] = fmt.Sprintf(`(SELECT min(ready_at) FROM sites WHERE priority = %d AND ready_at IS NOT NULL)`, priority)
	}
	return `SELECT ` + strings.Join(tiers, ", ")
}()

// ClaimSites leases up to limit ready sites that have work due by the horizon,
// most urgent first. next is when another may be ready, or zero. With nothing
// ready it writes nothing.
func (s *Store) ClaimSites(ctx context.Context, limit int, horizon time.Time) (claims []Claim, next time.Time, err error) {
	var ready [MaxPriority + 1]time.Time
	dest := make(fields, len(ready))
	for i := range ready {
		dest[i] = &ready[i]
	}
	r := s.read(ctx)
	r.get(dest, readyByPriority)
	for _, at := range ready {
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	if r.err != nil || next.IsZero() || next.After(r.now) {
		return nil, next, r.err
	}
	err = s.write(ctx, batched, func(c *conn) error {
		claims = nil
		for priority := MaxPriority; priority >= 0 && len(claims) < limit; priority-- {
			if !ready[priority].IsZero() && !ready[priority].After(c.now) {
				claims = append(claims, c.claim(priority, limit-len(claims), horizon)...)
			}
		}
		return nil
	})
	if err != nil {
		return nil, next, err
	}
	return claims, next, nil
}

func (c *conn) claim(priority, limit int, horizon time.Time) []Claim {
	claims := list(c, func(claim *Claim) fields { return append(claim.fields(), &claim.Site, &claim.token) },
		`SELECT `+stateColumns+`, site, coalesce(lease, 0) FROM sites
		WHERE priority = $1 AND ready_at <= $2 AND (due_at <= $3 OR lease IS NOT NULL) ORDER BY ready_at LIMIT $4 {skip_locked}`,
		priority, c.now, horizon, limit)
	for i := range claims {
		claim := &claims[i]
		if claim.token != 0 {
			// The last holder vanished and may have had a request under way until now.
			claim.LastDone = c.now
			c.logFetch(claim.Site, Fetch{At: c.now, Outcome: Interrupted})
		}
		claim.token = rand.Int64() | 1
		c.exec(`UPDATE sites SET lease = $2, ready_at = $3, last_done = $4 WHERE site = $1`, claim.Site, claim.token, c.now.Add(LeaseTime), claim.LastDone)
	}
	return claims
}

// Renew extends the leases and returns those that are gone.
func (s *Store) Renew(ctx context.Context, leases []Lease) (lost []Lease, err error) {
	err = s.write(ctx, urgent, func(c *conn) error {
		lost = nil
		names := make([]site.Site, len(leases))
		for i, lease := range leases {
			names[i] = lease.Site
		}
		c.lockSites(names)
		for _, lease := range leases {
			if c.exec(`UPDATE sites SET ready_at = $3 WHERE site = $1 AND lease = $2`, lease.Site, lease.token, c.now.Add(LeaseTime)) == 0 {
				lost = append(lost, lease)
			}
		}
		return nil
	})
	return lost, err
}

// lockSites takes row locks in one order, so that two writers cannot deadlock.
func (c *conn) lockSites(names []site.Site) {
	if c.dialect.rowLocks {
		c.exec(`SELECT 1 FROM sites WHERE site {texts $1} ORDER BY site {lock}`, texts(names))
	}
}

// Permit returns nil if the holder of a lease, obeying the policy with this
// digest, may start a request now.
func (s *Store) Permit(ctx context.Context, lease Lease, digest Digest) error {
	var paused, held bool
	var published Digest
	c := s.read(ctx)
	err := c.mustGet(fields{&paused, &published, &held}, `SELECT paused, policy_digest,
		EXISTS (SELECT 1 FROM sites WHERE site = $1 AND lease = $2 AND ready_at > $3) FROM control`, lease.Site, lease.token, c.now.Add(leaseMargin))
	switch {
	case err != nil:
		return err
	case paused:
		return ErrPaused
	case published != digest:
		return ErrSuperseded
	case !held:
		return ErrLeaseLost
	}
	return nil
}

// Rest says until when, and why, a site is left alone.
type Rest struct {
	Until  time.Time
	Reason Wait
}

// Release gives a site back. It is next ready when its rest is over and it has work due.
func (s *Store) Release(ctx context.Context, lease Lease, rest Rest) error {
	return s.write(ctx, batched, func(c *conn) error {
		if c.holds(lease) {
			c.release(lease, rest)
		}
		return nil
	})
}

// holds checks the token and keeps the site's row locked until the commit.
func (c *conn) holds(lease Lease) bool {
	return value[bool](c, `SELECT TRUE FROM sites WHERE site = $1 AND lease = $2 {lock}`, lease.Site, lease.token)
}

func (c *conn) release(lease Lease, rest Rest) {
	due := c.earliestWork(lease.Site)
	if rest.Reason == WaitExcluded && c.checkOne(lease.Site.Home()).WholeSiteSince().IsZero() {
		rest = Rest{} // lifted in the meantime
	}
	if rest.Reason == WaitScope && c.exists(`SELECT 1 FROM errands WHERE site = $1 UNION ALL SELECT 1 FROM sites WHERE site = $1 AND seeded`, lease.Site) {
		rest = Rest{} // given work in the meantime
	}
	var ready time.Time
	if !due.IsZero() && rest.Reason != WaitExcluded && rest.Reason != WaitScope {
		ready = latest(c.now, due, rest.Until)
	}
	c.exec(`UPDATE sites SET lease = NULL, ready_at = $2, due_at = $3, not_before = $4, waiting = $5 WHERE site = $1`,
		lease.Site, ready, due, rest.Until, rest.Reason)
}

func (c *conn) earliestWork(name site.Site) time.Time {
	return value[time.Time](c, `SELECT CASE WHEN EXISTS (SELECT 1 FROM errands WHERE site = $1) THEN 1
		ELSE (SELECT min(due_at) FROM urls WHERE site = $1 AND due_at IS NOT NULL) END`, name)
}

func latest(times ...time.Time) (last time.Time) {
	for _, at := range times {
		if at.After(last) {
			last = at
		}
	}
	return last
}

// wake notes that sites have new work, without cutting any rest short. A leased
// site finds its work when it is released.
func (c *conn) wake(names ...site.Site) {
	c.exec(`UPDATE sites SET due_at = 1, ready_at = {greatest}(coalesce(not_before, 0), {least}(coalesce(ready_at, $2), $2)),
			waiting = CASE WHEN not_before IS NULL THEN '' ELSE waiting END
		WHERE site {texts $1} AND lease IS NULL`, texts(names), c.now)
}

// reconsider makes the crawler work out a site's rest afresh, after a setting changed.
func (c *conn) reconsider(name site.Site) {
	c.exec(`UPDATE sites SET not_before = NULL WHERE site = $1 AND lease IS NULL`, name)
	c.wake(name)
}

// Unfinished reports whether any work due by the horizon is under way or waits
// for nothing but its site's pace.
func (s *Store) Unfinished(ctx context.Context, horizon time.Time) (bool, error) {
	c := s.read(ctx)
	unfinished := c.exists(`SELECT 1 FROM sites WHERE ready_at IS NOT NULL
		AND (lease IS NOT NULL OR due_at <= $1 AND (waiting IN ('', 'pace') OR ready_at <= $2))`, horizon, c.now)
	return unfinished, c.err
}
