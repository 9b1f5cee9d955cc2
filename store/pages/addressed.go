package pages

import (
	"context"
	"encoding/json"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

type addressedColumn corpus.Addressed

func (a *addressedColumn) Scan(src any) error {
	text, isRecorded := src.(string)
	*a = addressedColumn{Unread: !isRecorded}
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), a)
}

func spellAddressed(c *db.Conn, addressed corpus.Addressed) string {
	if addressed.IsEmpty() {
		return ""
	}
	text, err := json.Marshal(addressed)
	c.Fail(err)
	return string(text)
}

// addAddressed adds to what a stored page asks of crawlers by name. That stays until the page is read in full again.
func addAddressed(c *db.Conn, id int64, more corpus.Addressed) {
	var stored corpus.Addressed
	if more.IsEmpty() || !c.Get(db.Fields{(*addressedColumn)(&stored)}, `SELECT addressed FROM pages WHERE id = $1`, id) || stored.Unread {
		return
	}
	merged := stored.With(more)
	c.Exec(`UPDATE pages SET addressed = $2, relist_at = $3, seq = NULL WHERE id = $1`, id, spellAddressed(c, merged), merged.NextExpiry(c.Now))
}

// RelistExpired gives a new entry in the feed to each page that has just expired for a crawler that it names.
func (s *Store) RelistExpired(ctx context.Context) error {
	const op = "listing pages that have expired for a bot"
	r := s.db.ReadInBulk(ctx, op)
	ids := db.Column[int64](r, `SELECT id FROM pages WHERE relist_at <= $1 LIMIT $2`, r.Now, db.RowsPerRead)
	if len(ids) == 0 {
		return r.Err
	}
	return db.ForEach(ctx, s.db, op, ids, func(c *db.Conn, id int64) error {
		var addressed corpus.Addressed
		c.Get(db.Fields{(*addressedColumn)(&addressed)}, `SELECT addressed FROM pages WHERE id = $1 {lock}`, id)
		c.Exec(`UPDATE pages SET relist_at = $2, seq = NULL WHERE id = $1`, id, addressed.NextExpiry(c.Now))
		return nil
	})
}

// HasUnread reports whether any page was stored by a release that did not record what it asks of other bots.
func (s *Store) HasUnread(ctx context.Context) (bool, error) {
	c := s.db.Read(ctx, "looking for pages of an older release")
	found := c.Exists(`SELECT 1 FROM pages WHERE addressed IS NULL`)
	return found, c.Err
}
