package lookout

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
)

const (
	firstRetry, laterRetries = 5 * time.Second, time.Minute
	// A look-up serves /check this long past its time, so that a site which is being crawled is never pending.
	overtime = time.Minute
)

// knowledge is how a site's look-ups have gone. The zero value is of a site that has had none.
type knowledge struct {
	// triedAt is in Unix milliseconds, which take a third of a time.Time's memory.
	triedAt int64
	// hasFailed is true of the last look-up, and keepsFailing if the one before failed too.
	hasFailed, keepsFailing bool
	wasAnswered             bool
}

func (k knowledge) after(finding dnsrecord.Finding, now time.Time) knowledge {
	if !finding.Failed() {
		return knowledge{triedAt: now.UnixMilli(), wasAnswered: true}
	}
	return knowledge{triedAt: now.UnixMilli(), hasFailed: true, keepsFailing: k.hasFailed, wasAnswered: k.wasAnswered}
}

func (k knowledge) dueAt(ttl time.Duration) time.Time {
	switch {
	case k.keepsFailing:
		ttl = min(ttl, laterRetries)
	case k.hasFailed:
		ttl = min(ttl, firstRetry)
	}
	return time.UnixMilli(k.triedAt).Add(ttl)
}

// isDue is true of a time from the future too, since the clock has been set back.
func (k knowledge) isDue(now time.Time, ttl time.Duration) bool {
	return !now.Before(k.dueAt(ttl)) || now.UnixMilli() < k.triedAt
}

// isStale is true if a crawler that asks must wait for the next look-up, whatever became of the last.
func (k knowledge) isStale(now time.Time, ttl time.Duration) bool {
	return !now.Before(k.dueAt(ttl).Add(overtime))
}
