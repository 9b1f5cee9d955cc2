package store

import "context"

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

// bytesPerIndexStep bounds one transaction of indexing, and so an opt-out's wait
// for it. Its texts go in one statement, since FTS5 writes a segment for each.
const bytesPerIndexStep = 200 << 10

// IndexTexts makes stored texts searchable until none is waiting.
func (s *Store) IndexTexts(ctx context.Context) error {
	for {
		var ids idList
		var id, size, total int64
		r := s.read(ctx)
		r.each(fields{&id, &size}, func() {
			if total += size; total <= bytesPerIndexStep || ids == nil {
				ids = append(ids, id)
			}
		}, `SELECT id, coalesce((SELECT octet_length(body) FROM texts WHERE texts.id = unindexed.id), 0) FROM unindexed ORDER BY id LIMIT 64`)
		if ids == nil {
			return r.err
		}
		err := s.write(ctx, background, func(c *conn) error {
			// Another process may have taken some of them meanwhile.
			taken := column[int64](c, `DELETE FROM unindexed WHERE id {ids $1} RETURNING id`, ids)
			c.exec(c.dialect.search.index, idList(taken))
			return nil
		})
		if err != nil {
			return err
		}
	}
}
