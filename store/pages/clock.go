package pages

import (
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Overshoots lists what a clock which was ahead would keep beyond the time for which logs are kept.
func Overshoots(now time.Time) []db.Overshoot {
	const what = "entries of the page feed"
	return []db.Overshoot{db.LateColumn(what, "removals", "id", "at", now), db.LateColumn(what, "page_feed_ends", "id", "at", now)}
}
