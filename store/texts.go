package store

import "github.com/doorstep-bot/doorstep/store/internal/db"

func (c *conn) saveText(p *Page) int64 {
	for c.Err == nil {
		var id int64
		isNew := c.Exec(`INSERT INTO texts (digest, title, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p.TextKey[:], p.Title, p.Text) > 0
		// The lock keeps another writer from deleting it before the page refers to it.
		if c.Get(db.Fields{&id}, `SELECT id FROM texts WHERE digest = $1 {lock}`, p.TextKey[:]) {
			if isNew {
				c.index.NoteAdded(c.Conn, id)
			}
			return id
		}
	}
	return 0
}

// deleteTextIfUnused also makes a text that is still shared give up a title that none of its pages has.
func (c *conn) deleteTextIfUnused(id int64) {
	indexedTitle := db.Value[string](c, `SELECT title FROM texts WHERE id = $1 {lock}`, id)
	if c.Exists(`SELECT 1 FROM pages WHERE text_id = $1 AND title = $2`, id, indexedTitle) {
		return
	}
	c.index.NoteDeleted(c.Conn, id)
	var title string
	if !c.Get(db.Fields{&title}, `SELECT title FROM pages WHERE text_id = $1 LIMIT 1`, id) {
		c.Exec(`DELETE FROM texts WHERE id = $1`, id)
		return
	}
	c.Exec(`UPDATE texts SET title = $2 WHERE id = $1`, id, title)
	c.index.NoteAdded(c.Conn, id)
}
