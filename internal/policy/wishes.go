package policy

import "time"

// Wishes is what a verified owner has asked of the crawler.
type Wishes struct {
	Limits
	// QuietFrom and QuietTo are hours of the day in UTC, equal for no quiet hours.
	QuietFrom, QuietTo int
	PausedUntil        time.Time
}

// QuietUntil returns the end of the quiet hours that at falls in, or zero.
func (w Wishes) QuietUntil(at time.Time) time.Time {
	const hours = 24
	sinceStart := (at.UTC().Hour() - w.QuietFrom + hours) % hours
	length := (w.QuietTo - w.QuietFrom + hours) % hours
	if sinceStart >= length {
		return time.Time{}
	}
	return at.Truncate(time.Hour).Add(time.Duration(length-sinceStart) * time.Hour)
}
