package store

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
)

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

const settingColumns = `seeded, staff_delay, staff_cap, owner_delay, owner_cap, quiet_from, quiet_to, quiet_zone, paused_until`

func (s *SiteState) settingFields() fields {
	return fields{&s.Seeded, &s.Staff.Delay, &s.Staff.DailyCap, &s.Owner.Delay, &s.Owner.DailyCap, &s.Owner.QuietFrom, &s.Owner.QuietTo, &s.Owner.QuietZone, &s.Owner.PausedUntil}
}

const stateColumns = settingColumns + `, last_done, last_took, failures, backoff_until, requests`

func (s *SiteState) fields() fields {
	return append(s.settingFields(), &s.LastDone, &s.LastTook, &s.Failures, &s.BackoffUntil, &s.Requests)
}
