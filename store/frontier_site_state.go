package store

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Pace is what the crawler remembers of a site's last requests.
type Pace struct {
	LastDone     time.Time
	LastTook     time.Duration
	Failures     int
	BackoffUntil time.Time
	Requests     int64
	// Refusals counts the pages in a row that the site has refused.
	Refusals int
	Trouble  Trouble
}

// SiteState is what decides whether a site may be fetched now.
type SiteState struct {
	Seeded bool
	Pace
	Staff policy.Limits
	Owner policy.Wishes
	// AwaitedUntil is how long the next turn is kept for a proxy.
	AwaitedUntil time.Time
	// IdleParameters are the names in a query that make no difference to the site's pages, parted by "&".
	IdleParameters string
}

const settingColumns = `seeded, staff_delay, staff_cap, owner_delay, owner_cap, quiet_from, quiet_to, quiet_zone, paused_until, awaited_until,
	idle_parameters`

func (s *SiteState) settingFields() db.Fields {
	return db.Fields{&s.Seeded, &s.Staff.Delay, &s.Staff.DailyCap, &s.Owner.Delay, &s.Owner.DailyCap, &s.Owner.QuietFrom, &s.Owner.QuietTo, &s.Owner.QuietZone, &s.Owner.PausedUntil, &s.AwaitedUntil,
		&s.IdleParameters}
}

const stateColumns = settingColumns + `, last_done, last_took, failures, backoff_until, requests, refusals,
	trouble, trouble_status, trouble_file, trouble_since`

func (s *SiteState) fields() db.Fields {
	return append(s.settingFields(), &s.LastDone, &s.LastTook, &s.Failures, &s.BackoffUntil, &s.Requests, &s.Refusals,
		&s.Trouble.Cause, &s.Trouble.Status, &s.Trouble.File, &s.Trouble.Since)
}

// state returns a site's state and rest, or false if it has no row.
func (c frontierConn) state(name site.Site) (state SiteState, rest Rest, known bool) {
	known = c.Get(append(state.fields(), &rest.Until, &rest.Reason), `SELECT `+stateColumns+`, not_before, waiting FROM sites WHERE site = $1`, name)
	return state, rest, known
}

// refreshSettings reads what staff and the owner have set, and reports whether the lease still holds.
func (c frontierConn) refreshSettings(lease Lease, state *SiteState) (held bool) {
	return c.Get(state.settingFields(), `SELECT `+settingColumns+` FROM sites WHERE site = $1 AND lease = $2`, string(lease.Site), lease.token)
}

// savePace records a site's last request.
func (c frontierConn) savePace(name site.Site, p Pace) {
	c.Exec(`UPDATE sites SET last_done = $2, last_took = $3, failures = $4, backoff_until = $5, requests = $6, refusals = $7,
		trouble = $8, trouble_status = $9, trouble_file = $10, trouble_since = $11 WHERE site = $1`,
		string(name), p.LastDone, p.LastTook, p.Failures, p.BackoffUntil, p.Requests, p.Refusals,
		string(p.Trouble.Cause), p.Trouble.Status, string(p.Trouble.File), p.Trouble.Since)
}
