package store

import (
	"context"
	"time"
)

func (c *conn) saveText(p *Page) int64 {
	for c.err == nil {
		var id int64
		if c.get(fields{&id}, `INSERT INTO texts (digest, title, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id`, p.TextKey[:], p.Title, p.Text) {
			c.exec(`INSERT INTO unindexed (id) VALUES ($1)`, id)
			return id
		}
		// The lock keeps another writer from deleting it before the page refers to it.
		if c.get(fields{&id}, `SELECT id FROM texts WHERE digest = $1 {lock}`, p.TextKey[:]) {
			return id
		}
	}
	return 0
}

// releaseText deletes a text that no page has any more. One that is still
// shared gives up a title that none of its pages has.
func (c *conn) releaseText(id int64) {
	indexedTitle := value[string](c, `SELECT title FROM texts WHERE id = $1 {lock}`, id)
	if c.exists(`SELECT 1 FROM pages WHERE text_id = $1 AND title = $2`, id, indexedTitle) {
		return
	}
	if c.exec(`DELETE FROM unindexed WHERE id = $1`, id) == 0 {
		c.exec(c.dialect.search.unindex, idList{id})
	}
	var title string
	if c.get(fields{&title}, `SELECT title FROM pages WHERE text_id = $1 LIMIT 1`, id) {
		c.exec(`UPDATE texts SET title = $2 WHERE id = $1`, id, title)
		c.exec(`INSERT INTO unindexed (id) VALUES ($1)`, id)
	} else {
		c.exec(`DELETE FROM texts WHERE id = $1`, id)
	}
}

// indexTime bounds one transaction of indexing, and so an opt-out's wait for it.
const indexTime = 20 * time.Millisecond

// IndexTexts makes stored texts searchable until none is waiting.
func (s *Store) IndexTexts(ctx context.Context) error {
	for {
		r := s.read(ctx)
		if !r.exists(`SELECT 1 FROM unindexed`) {
			return r.err
		}
		indexed := 0
		err := s.write(ctx, background, func(c *conn) error {
			for started := time.Now(); time.Since(started) < indexTime; indexed++ {
				var id int64
				if !c.get(fields{&id}, `DELETE FROM unindexed WHERE id = (SELECT id FROM unindexed ORDER BY id LIMIT 1 {skip_locked}) RETURNING id`) {
					break
				}
				c.exec(c.dialect.search.index, idList{id})
			}
			return nil
		})
		if err != nil || indexed == 0 {
			return err
		}
	}
}
