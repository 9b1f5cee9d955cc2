package exclusions

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists what a clock which was ahead leaves behind. A grace begins again now, and keeps its length.
func Overshoots(now time.Time) []db.Overshoot {
	return []db.Overshoot{
		{
			What: "dates of deletion", Table: "exclusions", Key: "site",
			Condition: `purge_at IS NOT NULL AND since > $1`, Limit: now.Add(db.Patience),
			Set: `since = $2, purge_at = purge_at - since + $2, grace_end = grace_end - since + $2`, To: now,
		},
		db.LateColumn("rights to undo an opt-out", "undos", "site", "expires_at", now.Add(exclusion.UndoTime)),
		db.LateColumn("uploaded lists", "uploads", "hash", "at", now),
		db.LateCounter("webhook calls", burstCounter, now),
	}
}
