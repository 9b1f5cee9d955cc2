package accounts

import (
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists what a clock which was ahead leaves behind. Sessions are checked as they are used.
func Overshoots(now time.Time) []db.Overshoot {
	const signIns, heartbeats = "sign-ins and invitations", "heartbeats"
	tickets := db.LateColumn(signIns, "sessions", "hash", "expires_at", now.Add(CodeTime))
	tickets.Condition += ` AND awaits_code`
	step := fmt.Sprint(secret.CodePeriod.Milliseconds())
	return []db.Overshoot{
		tickets,
		db.LateColumn(signIns, "invitations", "hash", "expires_at", now.Add(InvitationLife)),
		{
			What: "one-time codes", Table: "staff", Key: "name",
			Condition: `code_step * ` + step + ` > $1`, Limit: now.Add(CodeTime),
			Set: `code_step = CAST($2 AS BIGINT) / ` + step, To: now.Add(-secret.CodePeriod),
		},
		db.LateCounter(heartbeats, inspectedCounter, now),
		db.LateCounter(heartbeats, tunnelledCounter, now),
	}
}
