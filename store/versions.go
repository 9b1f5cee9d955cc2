package store

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// retireResponse makes way for a stored page's next response. An archive keeps the old one as a
// version, or leaves it in place if their bodies are the same. capturedAt is for the one that stays.
func (c *conn) retireResponse(id int64, next *Page, archives bool) (capturedAt time.Time, isNew bool) {
	if !archives || next.NoArchive {
		c.deleteResponses(urlRow{id: id, url: next.URL})
		return next.FetchedAt, true
	}
	var old Page
	c.Get(db.Fields{&old.CapturedAt, &old.NoArchive, &old.Text, &old.Response}, `SELECT coalesce(captured_at, fetched_at), no_archive, body, raw
		FROM pages JOIN texts ON texts.id = text_id LEFT JOIN responses ON responses.id = pages.id WHERE pages.id = $1`, id)
	if old.Response != nil && bytes.Equal(old.Payload(), next.Payload()) {
		return old.CapturedAt, false
	}
	if !old.NoArchive && (old.Response != nil || old.Text != next.Text) {
		c.Exec(`INSERT INTO versions (page_id, site, captured_at, fetched_at, title, description, language, author, published_at, usage, canonical,
				no_snippet, max_snippet, truncated, text_digest, snippet_text, body, raw)
			SELECT pages.id, site, coalesce(captured_at, fetched_at), fetched_at, pages.title, description, language, author, published_at, usage, canonical,
				no_snippet, max_snippet, coalesce(truncated, FALSE), digest, snippet_text, body, raw
			FROM pages JOIN texts ON texts.id = text_id LEFT JOIN responses ON responses.id = pages.id WHERE pages.id = $1`, id)
	}
	c.Exec(`DELETE FROM responses WHERE id = $1`, id)
	return next.FetchedAt, true
}

// Payload is the response without its headers.
func (p *Page) Payload() []byte {
	_, payload, _ := bytes.Cut(p.Response, []byte("\r\n\r\n"))
	return payload
}

// deleteResponses leaves of a page only its present text, and any versions that are held.
func (c *conn) deleteResponses(row urlRow) {
	c.Exec(`DELETE FROM responses WHERE id = $1`, row.id)
	if c.Exists(`SELECT 1 FROM versions WHERE page_id = $1`, row.id) && !c.isHeld(row) {
		c.Exec(`DELETE FROM versions WHERE page_id = $1`, row.id)
		c.oweErasure()
	}
}

// dropPage is for a URL that no longer gives a page to keep. It reports whether the page has left search, or is marked as gone.
func (c *conn) dropPage(row urlRow, why Outcome, archives bool) (dropped bool) {
	switch {
	case !archives:
		return c.deletePage(row)
	case why == NoIndex, why == Disallowed:
		return c.Exec(`UPDATE pages SET withdrawn = TRUE, seq = NULL WHERE id = $1`, row.id) > 0
	}
	return c.Exec(`UPDATE pages SET gone_at = $2, seq = NULL WHERE id = $1 AND gone_at IS NULL`, row.id, c.Now) > 0
}

const versionColumns = `id, captured_at, fetched_at, title, description, language, author, published_at, usage, canonical,
	no_snippet, max_snippet, truncated, snippet_text, body, raw`

func (p *Page) versionFields() db.Fields {
	return db.Fields{&p.ID, &p.CapturedAt, &p.FetchedAt, &p.Title, &p.Description, &p.Language, &p.Author, &p.PublishedAt, (*usageColumn)(&p.Usage),
		&p.Canonical, &p.NoSnippet, &p.MaxSnippet, &p.Truncated, &p.SnippetText, &p.Text, &p.Response}
}

// versionsOf returns some of a page's earlier versions, oldest first. Each has the ID of the version.
func (c *conn) versionsOf(page *Page, after int64, limit int) []Page {
	versions := db.List(c, (*Page).versionFields, `SELECT `+versionColumns+` FROM versions WHERE page_id = $1 AND id > $2 ORDER BY id LIMIT $3`, page.ID, after, limit)
	for i := range versions {
		versions[i].URL = page.URL
	}
	return versions
}

// Version is an earlier state of a page, as it is listed.
type Version struct {
	ID         int64
	CapturedAt time.Time
	Title      string
}

// Versions lists a page's latest earlier versions, newest first.
func (s *Store) Versions(ctx context.Context, pageID int64, limit int) ([]Version, error) {
	c := s.readInBulk(ctx, "listing a page's versions")
	versions := db.List(c, func(v *Version) db.Fields { return db.Fields{&v.ID, &v.CapturedAt, &v.Title} },
		`SELECT id, captured_at, title FROM versions WHERE page_id = $1 ORDER BY id DESC LIMIT $2`, pageID, limit)
	return versions, c.Err
}

// VersionOf returns one of a page's earlier versions, or ErrNotFound.
func (s *Store) VersionOf(ctx context.Context, page *Page, id int64) (Page, error) {
	c := s.readInBulk(ctx, "reading a version")
	versions := c.versionsOf(page, id-1, 1)
	if len(versions) == 0 || versions[0].ID != id {
		return Page{}, cmp.Or(c.Err, ErrNotFound)
	}
	return versions[0], nil
}

// HasVersions reports whether any earlier version is kept.
func (s *Store) HasVersions(ctx context.Context) (bool, error) {
	c := s.read(ctx, "looking for versions")
	found := c.Exists(`SELECT 1 FROM versions`)
	return found, c.Err
}
