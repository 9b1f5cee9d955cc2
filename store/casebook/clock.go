package casebook

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists the cases that were opened or decided by a clock which was ahead. Their
// deadlines begin again now, and keep their length. The audit log keeps the times as they were.
func Overshoots(now time.Time) []db.Overshoot {
	const what = "cases' deadlines"
	return []db.Overshoot{{
		What: what, Table: "cases", Key: "id",
		Condition: `opened_at > $1`, Limit: now.Add(db.Patience),
		Set: `opened_at = $2, due_at = due_at - opened_at + $2`, To: now,
	}, {
		// A case that was reopened by that clock. A term may run to the end of a day.
		What: what, Table: "cases", Key: "id",
		Condition: `closed_at IS NULL AND term > 0 AND due_at - term > $1`, Limit: now.Add(2*policy.Day + db.Patience),
		Set: `due_at = term + $2`, To: now,
	}, {
		What: what, Table: "cases", Key: "id",
		Condition: `closed_at > $1`, Limit: now.Add(db.Patience),
		Set: `closed_at = $2, decided_at = CASE WHEN decided_at > $2 THEN $2 ELSE decided_at END,
			undo_until = undo_until - closed_at + $2, delete_at = delete_at - closed_at + $2`,
		To: now,
	}}
}
