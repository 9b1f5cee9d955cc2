package policy

import (
	"sync"
	"time"
	_ "time/tzdata" // so that quiet hours work on a machine without zone files
)

// OwnerSettings is what a verified owner has asked of the crawler.
type OwnerSettings struct {
	Limits
	// QuietFrom and QuietTo are hours of the day in QuietZone, equal for no quiet hours.
	QuietFrom, QuietTo int
	QuietZone          Zone
	PausedUntil        time.Time
}

// QuietUntil returns the end of the quiet hours that at falls in, or zero.
func (w OwnerSettings) QuietUntil(at time.Time) time.Time {
	if w.QuietFrom == w.QuietTo || !w.isQuiet(at) {
		return time.Time{}
	}
	// Zones differ by quarters of an hour, and clocks may change during the night.
	const step = 15 * time.Minute
	end := at.Truncate(step)
	for w.isQuiet(end) {
		end = end.Add(step)
	}
	return end
}

func (w OwnerSettings) isQuiet(at time.Time) bool {
	const hours = 24
	sinceStart := (at.In(w.QuietZone.location()).Hour() - w.QuietFrom + hours) % hours
	return sinceStart < (w.QuietTo-w.QuietFrom+hours)%hours
}

// Zone is a time zone's IANA name, such as "Europe/Berlin". Empty is UTC.
type Zone string

// IsKnown reports whether the name means the same zone on every machine.
func (z Zone) IsKnown() bool {
	_, err := time.LoadLocation(string(z))
	return err == nil && z != "Local" && z != "localtime"
}

// locations saves parsing a zone's rules before every request.
var locations sync.Map

func (z Zone) location() *time.Location {
	cached, _ := locations.Load(z)
	if location, found := cached.(*time.Location); found {
		return location
	}
	location, err := time.LoadLocation(string(z))
	if err != nil {
		return time.UTC
	}
	locations.Store(z, location)
	return location
}

// Offset spells the zone's distance from UTC at a time, such as "+01:00".
func (z Zone) Offset(at time.Time) string { return at.In(z.location()).Format("-07:00") }
