package bulklists

import (
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists what a clock which was ahead leaves behind.
func Overshoots(now time.Time) []db.Overshoot {
	return []db.Overshoot{
		db.LateColumn("visitors' lists of sites", "bulk_lists", "hash", "started_at", now),
		db.LateColumn("visitors' lists of sites", "bulk_lists", "hash", "busy_until", now.Add(Lease)),
	}
}
