package pages

import (
	"cmp"

	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// A page that changes leaves its place in the feed for a new one. So what a reader has seen depends on
// where the feed ended as it read, and its position has the mark of that end, not of its own place.

func feedEnd(c *db.Conn) (end feed.Position) {
	c.Get(db.Fields{&end.Seq, &end.Mark}, `SELECT id, mark FROM page_feed_ends ORDER BY id DESC LIMIT 1`)
	return end
}

// moveFeedEnd dates the old end, which is then forgotten like the removals of that time.
func moveFeedEnd(c *db.Conn, to int64) {
	c.Exec(`UPDATE page_feed_ends SET at = $2 WHERE id = $1`, feedEnd(c).Seq, c.Now)
	c.Exec(`INSERT INTO page_feed_ends (id, mark) VALUES ($1, $2)`, to, int64(feed.NewMark()))
}

func checkPosition(c *db.Conn, position feed.Position) error {
	if position.Seq == 0 || c.Exists(`SELECT 1 FROM page_feed_ends WHERE mark = $1 AND id >= $2`, int64(position.Mark), position.Seq) {
		return c.Err
	}
	return cmp.Or(c.Err, feed.ErrRewound)
}
