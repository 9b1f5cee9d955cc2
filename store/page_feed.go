package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// PageChange is one entry of the page feed. Page holds only the URL if it is Deleted.
type PageChange struct {
	Seq     int64
	Deleted bool
	Page    Page
}

const rowsPerNumbering = 500

// PageChanges returns what happened to pages after a place in the feed, each
// page in its present state, and the place reached. A hidden page counts as deleted.
func (s *Store) PageChanges(ctx context.Context, after int64, limit int) (changes []PageChange, reached int64, more bool, err error) {
	c := s.readInBulk(ctx, "reading the page feed")
	const unnumbered = `SELECT 1 FROM pages WHERE seq IS NULL UNION ALL SELECT 1 FROM removals WHERE seq IS NULL`
	if c.counter(pageCounter) < after+int64(limit) && c.Exists(unnumbered) {
		if err := s.write(ctx, "reading the page feed", db.Background, numberPageChanges); err != nil {
			return nil, after, false, err
		}
	}
	reached = c.counter(pageCounter)
	stored := db.List(c, func(p *PageChange) db.Fields { return append(p.Page.fieldsWithText(), &p.Seq) },
		`SELECT `+pageColumns+`, body, seq FROM pages JOIN texts ON texts.id = text_id WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT $3`, after, reached, limit)
	removed := db.List(c, func(p *PageChange) db.Fields { return db.Fields{&p.Page.URL, &p.Seq, &p.Deleted} },
		`SELECT url, seq, TRUE FROM removals WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT $3`, after, reached, limit)
	changes = slices.SortedFunc(slices.Values(append(stored, removed...)), func(a, b PageChange) int { return cmp.Compare(a.Seq, b.Seq) })
	if more = len(changes) >= limit; more {
		changes = changes[:limit]
		reached = changes[limit-1].Seq
	}
	// A page that has been stored again since has an entry of its own.
	changes = slices.DeleteFunc(changes, func(p PageChange) bool { return p.Deleted && c.isKept(p.Page.URL.Site, p.Page.URL) })
	pages := make([]Page, len(changes))
	for i := range changes {
		pages[i] = changes[i].Page
	}
	for i, shown := range c.shown(pages) {
		if !shown {
			changes[i].Deleted, changes[i].Page = true, Page{URL: pages[i].URL}
		}
	}
	more = more || c.Exists(unnumbered)
	return changes, reached, more, c.Err
}

// numberPageChanges gives committed rows their places in the feed. Writers leave
// that to readers, so they need not take turns and no number can appear late.
func numberPageChanges(c *conn) error {
	last, numbered := c.bump(pageCounter, 0), 0
	for _, table := range []string{"removals", "pages"} {
		for _, id := range db.Column[int64](c, `SELECT id FROM `+table+` WHERE seq IS NULL LIMIT $1 {skip_locked}`, rowsPerNumbering) {
			if numbered > 0 && c.TimeIsUp() {
				break
			}
			numbered++
			c.Exec(`UPDATE `+table+` SET seq = $2 WHERE id = $1`, id, last+int64(numbered))
		}
	}
	c.bump(pageCounter, numbered)
	return nil
}

// LastPageChange returns the furthest place that the page feed has given out.
func (s *Store) LastPageChange(ctx context.Context) (int64, error) {
	c := s.read(ctx, "reading the page feed")
	last := c.counter(pageCounter)
	return last, c.Err
}
