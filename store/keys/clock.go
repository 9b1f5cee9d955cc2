package keys

import (
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots has the rotations that were made by a clock which was ahead.
func Overshoots(now time.Time) []db.Overshoot {
	return []db.Overshoot{{
		What: "signing keys", Table: "signing_keys", Key: "created_at",
		Condition: `created_at > $1`, Limit: now.Add(db.Patience), BringBack: restartRotation,
	}}
}

// restartRotation takes the newest key to have been made now, so that its overlap with the others stays.
func restartRotation(c *db.Conn, _ string) {
	newest := db.Value[time.Time](c, `SELECT created_at FROM signing_keys ORDER BY created_at DESC LIMIT 1 {lock}`)
	if !newest.After(c.Now) {
		return
	}
	c.Exec(`UPDATE signing_keys SET retires_at = retires_at - $2 WHERE retires_at > $1`, c.Now, newest.Sub(c.Now))
	c.Exec(`UPDATE signing_keys SET created_at = created_at - $2, signs_from = signs_from - $2 WHERE created_at > $1`, c.Now, newest.Sub(c.Now))
}
