package exclusions

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists what a clock which was ahead leaves behind. A date of deletion stays:
// if the clock is behind instead, bringing that forward would delete pages early.
func Overshoots(now time.Time) []db.Overshoot {
	return []db.Overshoot{
		db.LateColumn("rights to undo an opt-out", "undos", "site", "expires_at", now.Add(exclusion.UndoTime)),
		db.LateColumn("uploaded lists", "uploads", "hash", "at", now),
		db.LateColumn("followed lists", "lists", "name", "tried_at", now),
		db.LateColumn("followed lists", "lists", "name", "busy_until", now.Add(ListLease)),
		db.LateColumn("opt-out records", "exclusions", "site", "asked_at", now),
		db.LateCounter("notifications", burstCounter, now),
	}
}
