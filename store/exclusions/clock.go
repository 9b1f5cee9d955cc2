package exclusions

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists what a clock which was ahead leaves behind. A date of deletion stays:
// if the clock is behind instead, bringing that forward would delete pages early.
func Overshoots(now time.Time) []db.Overshoot {
	records := db.LateColumn("opt-out records", "exclusions", "site", "ask_at", now.Add(dnsrecord.RecheckAfter))
	records.Condition += ` AND source = 'dns'` // which have an index
	return []db.Overshoot{
		db.LateColumn("rights to undo an opt-out", "undos", "site", "expires_at", now.Add(exclusion.UndoTime)),
		db.LateColumn("uploaded lists", "uploads", "hash", "at", now),
		db.LateColumn("followed lists", "lists", "name", "tried_at", now),
		db.LateColumn("followed lists", "lists", "name", "busy_until", now.Add(ListLease)),
		records,
		db.LateCounter("notifications", burstCounter, now),
	}
}
