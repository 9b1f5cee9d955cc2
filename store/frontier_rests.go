package store

import (
	"cmp"
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Rest says until when, and why, a site is left alone.
type Rest struct {
	Until  time.Time
	Reason Wait
	// Asked says that the rest holds for an errand that a person waits for, too.
	Asked bool
	// Awaits is the origin whose rules are waited for, with WaitRules. AwaitsFile says which, if not robots.txt.
	Awaits     site.Origin
	AwaitsFile Purpose
}

// Extend makes the rest last until a time, for a reason, unless it lasts longer already.
func (r *Rest) Extend(until time.Time, reason Wait) {
	if until.After(r.Until) {
		r.Until, r.Reason = until, reason
	}
}

// Release gives a site back. It is next ready when its rest is over and it has work due.
func (f *frontier) Release(ctx context.Context, lease Lease, rest Rest) error {
	return f.write(ctx, "giving a site back", db.CrawlStep, func(c frontierConn) error {
		if c.holds(lease) {
			c.release(lease, rest)
		}
		return nil
	})
}

// release is the frontier's Release, for a caller that has checked the lease.
func (c frontierConn) release(lease Lease, rest Rest) {
	due := c.earliestWork(lease.Site)
	if c.isOutdated(lease.Site, rest) {
		rest = Rest{}
	}
	var ready time.Time
	if !due.IsZero() && rest.Reason != WaitExcluded && rest.Reason != WaitScope {
		ready = db.Latest(c.Now, due, rest.Until)
	}
	c.Exec(`UPDATE sites SET lease = NULL, ready_at = CASE WHEN NOT relayed AND awaited_until > $2 THEN awaited_until ELSE $2 END,
		due_at = $3, not_before = $4, waiting = $5, prompt = (failures = 0 AND trouble = '' AND last_took BETWEEN 1 AND $6) WHERE site = $1`,
		lease.Site, ready, due, rest.Until, rest.Reason, PromptAnswer)
}

// isOutdated is true where the reason for a rest has gone while the site was leased, and so could not be woken.
func (c frontierConn) isOutdated(name site.Site, rest Rest) bool {
	switch rest.Reason {
	case WaitExcluded:
		return c.verdicts([]site.URL{name.Home()})[0].WholeSiteSince().IsZero()
	case WaitScope:
		return c.Exists(`SELECT 1 FROM errands WHERE site = $1 UNION ALL SELECT 1 FROM sites WHERE site = $1 AND seeded`, name)
	case WaitCap, WaitOwner:
		return !rest.Asked && c.Exists(askedErrands, name)
	case WaitRules:
		stillAwaited := c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2`, cmp.Or(rest.AwaitsFile, ForRobots), rest.Awaits)
		return !stillAwaited || c.Exists(`SELECT 1 FROM errands WHERE site = $1 AND purpose = $2`, name, ForRobots)
	default:
		return false
	}
}

// earliestWork returns when a site next has something due, or zero.
func (c frontierConn) earliestWork(name site.Site) time.Time {
	return db.Value[time.Time](c, `SELECT CASE WHEN EXISTS (SELECT 1 FROM errands WHERE site = $1) THEN 1
		ELSE (SELECT min(due_at) FROM urls WHERE site = $1 AND due_at IS NOT NULL) END`, name)
}

// wake notes that sites have new work, without cutting any rest short. A leased
// site finds its work when it is released.
func (c frontierConn) wake(names ...site.Site) {
	c.Exec(`UPDATE sites SET due_at = 1, ready_at = {greatest}(coalesce(not_before, 0), {least}(coalesce(ready_at, $2), $2)),
			waiting = CASE WHEN not_before IS NULL THEN '' ELSE waiting END
		WHERE site {texts $1} AND lease IS NULL`, db.Texts(names), c.Now)
}

// reconsider makes the crawler work out a site's rest afresh, after a setting changed.
func (c frontierConn) reconsider(name site.Site) {
	c.Exec(`UPDATE sites SET not_before = NULL, awaited_until = NULL WHERE site = $1 AND lease IS NULL`, name)
	c.wake(name)
}
