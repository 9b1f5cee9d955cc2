package store

import (
	"context"
	"time"
)

func (c *conn) saveText(p *Page) int64 {
	for c.err == nil {
		var id int64
		isNew := c.exec(`INSERT INTO texts (digest, title, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p.TextKey[:], p.Title, p.Text) > 0
		// The lock keeps another writer from deleting it before the page refers to it.
		if c.get(fields{&id}, `SELECT id FROM texts WHERE digest = $1 {lock}`, p.TextKey[:]) {
			if isNew {
				c.exec(`INSERT INTO unindexed (id) VALUES ($1)`, id)
			}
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

// One transaction of indexing is what an opt-out may have to wait for. Long ones
// are quicker, as FTS5 writes a segment for each, but opt-outs come in bursts.
const (
	bytesPerIndexStep        = 600 << 10
	bytesPerIndexStepInBurst = 100 << 10
	burstAfterglow           = 5 * time.Second
)

// IndexTexts makes stored texts searchable until none is waiting.
func (s *Store) IndexTexts(ctx context.Context) error {
	for {
		var ids idList
		var id, size, total int64
		r := s.read(ctx)
		limit := int64(bytesPerIndexStep)
		if r.now.Sub(value[time.Time](r, `SELECT at FROM changes ORDER BY seq DESC LIMIT 1`)) < burstAfterglow {
			limit = bytesPerIndexStepInBurst
		}
		r.each(fields{&id, &size}, func() {
			if total += size; total <= limit || ids == nil {
				ids = append(ids, id)
			}
		}, `SELECT id, coalesce((SELECT octet_length(body) FROM texts WHERE texts.id = unindexed.id), 0) FROM unindexed ORDER BY id LIMIT 256`)
		if ids == nil {
			return r.err
		}
		err := s.write(ctx, repeatable, func(c *conn) error {
			// Another process may have taken some of them meanwhile.
			taken := column[int64](c, `DELETE FROM unindexed WHERE id {ids $1} RETURNING id`, ids)
			c.index(taken)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func (c *conn) index(ids idList) {
	if adding := c.dialect.search.adding; adding != "" {
		c.exec(adding, 1)
		defer c.exec(adding, 0)
	}
	c.exec(c.dialect.search.index, ids)
}
