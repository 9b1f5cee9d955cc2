package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Twin is a URL whose page had the same shape as another's.
type Twin struct {
	ID      int64
	URL     site.URL
	Depth   int
	Outcome Outcome
}

// Twins returns some of the site's other URLs with an entry's shape.
func (f *frontier) Twins(ctx context.Context, entry *Entry) ([]Twin, error) {
	c := f.read(ctx, "looking for a page's twins")
	twins := db.List(c, func(t *Twin) db.Fields { return db.Fields{&t.ID, &t.URL, &t.Depth, &t.Outcome} },
		`SELECT id, url, depth, outcome FROM urls WHERE site = $1 AND shape = $2 AND id <> $3 LIMIT 50`, entry.URL.Site, entry.Shape, entry.ID)
	return twins, c.Err
}

// Knows reports whether a URL is in the crawl.
func (f *frontier) Knows(ctx context.Context, u site.URL) (bool, error) {
	c := f.read(ctx, "looking for a URL")
	known := c.knows(u)
	return known, c.Err
}

func (c frontierConn) knows(u site.URL) bool {
	return c.Exists(`SELECT 1 FROM urls WHERE site = $1 AND url = $2`, u.Site, u.String())
}

// ReadWith returns the URL and digest of some of a site's pages that have a parameter, and of its seeds.
func (f *frontier) ReadWith(ctx context.Context, name site.Site, parameter string) ([]Entry, error) {
	c := f.readInBulk(ctx, "comparing a site's pages")
	entries := db.List(c, func(e *Entry) db.Fields { return db.Fields{&e.URL, &e.Digest} },
		`SELECT url, digest FROM urls WHERE site = $1 AND digest IS NOT NULL AND ({position}(url, $2) > 0 OR seeded) LIMIT $3`, name, parameter+"=", rowsPerRead)
	return entries, c.Err
}

func (c frontierConn) markRepeated(id int64, original site.URL) {
	c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL, etag = NULL, modified = NULL, shape = NULL, leads_to = $3, leads_to_site = $4 WHERE id = $1`,
		id, Repeated, original.String(), original.Site)
}
