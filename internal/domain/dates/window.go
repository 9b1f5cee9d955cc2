package dates

import "time"

// Window is the time from From up to, but without, To.
type Window struct{ From, To time.Time }

// Latest returns the last of the times.
func Latest(times ...time.Time) (last time.Time) {
	for _, at := range times {
		if at.After(last) {
			last = at
		}
	}
	return last
}

// Earliest returns the first of the times that is not zero.
func Earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}
