package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Rest says until when, and why, a site is left alone.
type Rest struct {
	Until  time.Time
	Reason Wait
	// Asked says that the rest holds for an errand that a person waits for, too.
	Asked bool
}

// Extend makes the rest last until a time, for a reason, unless it lasts longer already.
func (r *Rest) Extend(until time.Time, reason Wait) {
	if until.After(r.Until) {
		r.Until, r.Reason = until, reason
	}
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

func (c *conn) release(lease Lease, rest Rest) {
	due := c.earliestWork(lease.Site)
	if rest.Reason == WaitExcluded && c.checkOne(lease.Site.Home()).WholeSiteSince().IsZero() {
		rest = Rest{} // lifted in the meantime
	}
	if rest.Reason == WaitScope && c.exists(`SELECT 1 FROM errands WHERE site = $1 UNION ALL SELECT 1 FROM sites WHERE site = $1 AND seeded`, lease.Site) {
		rest = Rest{} // given work in the meantime
	}
	if !rest.Asked && (rest.Reason == WaitCap || rest.Reason == WaitOwner) && c.exists(askedErrands, lease.Site) {
		rest = Rest{} // asked for in the meantime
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
