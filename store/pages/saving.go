package pages

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ErrHeld means that a stored page was not replaced, since it is held with its canonical URL.
// The hold's exclusion does not keep such a page from being fetched.
var ErrHeld = errors.New("the page is under a legal hold")

// Save stores the page of a URL in the queue.
func Save(c *db.Conn, row Row, p *corpus.Page) error {
	var oldText int64
	var hasAliases bool
	address := row.URL.String()
	c.Get(db.Fields{&oldText, &row.canonical, &hasAliases}, `SELECT coalesce(max(text_id), 0), max(canonical),
		EXISTS (SELECT 1 FROM pages WHERE canonical = $2) FROM pages WHERE id = $1`, row.ID, address)
	if row.canonical != (site.URL{}) {
		if held, err := isHeld(c, row); held || err != nil {
			return cmp.Or(err, ErrHeld)
		}
	}
	capturedAt, isNewResponse := p.FetchedAt, true
	if oldText != 0 {
		var err error
		capturedAt, isNewResponse, err = makeWay(c, row, p)
		if err != nil {
			return err
		}
	}
	textID := saveText(c, p)
	preferences, err := json.Marshal(p.Usage)
	c.Fail(err)
	c.Exec(`INSERT INTO pages (id, url, text_id, title, description, language, usage, canonical, no_archive, no_snippet, max_snippet,
			fetched_at, expires_at, site, overrides_tdmrep, author, published_at, snippet_text, captured_at, addressed, relist_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21)
		ON CONFLICT (id) DO UPDATE SET text_id = $3, title = $4, description = $5, language = $6, usage = $7, canonical = nullif($8, ''),
			no_archive = $9, no_snippet = $10, max_snippet = $11, fetched_at = $12, expires_at = $13, overrides_tdmrep = $15,
			author = $16, published_at = $17, snippet_text = $18, captured_at = $19, addressed = $20, relist_at = $21,
			gone_at = NULL, withdrawn = FALSE, seq = NULL, shelved = FALSE, released = FALSE, hidden_at = NULL`,
		row.ID, address, textID, p.Title, p.Description, p.Language, string(preferences), p.Canonical.String(),
		p.NoArchive, p.NoSnippet, p.MaxSnippet, p.FetchedAt, p.ExpiresAt, string(row.URL.Site), p.OverridesTDMRep,
		p.Author, p.PublishedAt, p.SnippetText, capturedAt, spellAddressed(c, p.Addressed), p.Addressed.NextExpiry(c.Now))
	if oldText != 0 {
		deleteTextIfUnused(c, oldText)
	}
	if p.Response != nil && isNewResponse {
		c.Exec(`INSERT INTO responses (id, truncated, raw) VALUES ($1, $2, $3)`, row.ID, p.Truncated, p.Response)
	}
	if hasAliases {
		return deleteAliasesOf(c, address)
	}
	return c.Err
}

// makeWay deals with the copy that a page's next reading replaces. capturedAt is for the response that is then the latest.
func makeWay(c *db.Conn, row Row, next *corpus.Page) (capturedAt time.Time, isNewResponse bool, err error) {
	stored, found, err := copyOf(c, row.ID)
	if !found {
		return next.FetchedAt, true, err
	}
	switch stored.ReplacedBy(next) {
	case corpus.KeepAsVersion:
		capturedAt, isNewResponse = archiveResponse(c, row.ID, next)
		return capturedAt, isNewResponse, c.Err
	case corpus.DeleteVersions:
		return next.FetchedAt, true, deleteResponses(c, row)
	default:
		c.Exec(`DELETE FROM responses WHERE id = $1`, row.ID)
		return next.FetchedAt, true, c.Err
	}
}

func deleteAliasesOf(c *db.Conn, address string) error {
	// Any further ones meet their canonical page at their revisit.
	const mostAliases = 32
	for _, alias := range db.List(c, idAndURL, `SELECT id, url FROM pages WHERE canonical = $1 LIMIT $2`, address, mostAliases) {
		deleted, err := DeleteDuplicate(c, alias)
		if err != nil {
			return err
		}
		if deleted {
			frontier.DropValidators(c, alias.ID, frontier.Duplicate)
		}
	}
	return c.Err
}

// Confirm notes that a page is still current, and what the answer has stated of its use.
// The limits and the expiry of restricted, unless that is nil, tighten the page's own.
func Confirm(c *db.Conn, row Row, stated usage.Preferences, restricted *corpus.Page) error {
	c.Exec(`UPDATE pages SET fetched_at = $2 WHERE id = $1 AND gone_at IS NULL AND NOT withdrawn`, row.ID, c.Now)
	addPreferences(c, row.ID, stated)
	if restricted == nil {
		return c.Err
	}
	stored, found, err := copyOf(c, row.ID)
	if !found {
		return err
	}
	addAddressed(c, row.ID, restricted.Addressed)
	c.Exec(`UPDATE pages SET no_archive = no_archive OR $2, no_snippet = no_snippet OR $3, expires_at = coalesce($5, expires_at), seq = NULL,
		max_snippet = CASE WHEN $4 > 0 THEN $4 ELSE max_snippet END WHERE id = $1`,
		row.ID, restricted.NoArchive, restricted.NoSnippet, restricted.MaxSnippet, restricted.ExpiresAt)
	if stored.ReplacedBy(restricted) != corpus.DeleteVersions {
		return c.Err
	}
	if held, err := isHeld(c, row); held || err != nil {
		return err
	}
	return deleteResponses(c, row)
}

// addPreferences adds to what a stored page has stated. A refusal stays until the page is read in full again.
func addPreferences(c *db.Conn, id int64, stated usage.Preferences) {
	var stored usage.Preferences
	if stated == stored || !c.Get(db.Fields{(*usageColumn)(&stored)}, `SELECT usage FROM pages WHERE id = $1`, id) {
		return
	}
	merged := stored.Merge(stated)
	if merged == stored {
		return
	}
	text, err := json.Marshal(merged)
	c.Fail(err)
	c.Exec(`UPDATE pages SET usage = $2, seq = NULL WHERE id = $1`, id, string(text))
}

func saveText(c *db.Conn, p *corpus.Page) int64 {
	for c.Err == nil {
		var id int64
		isNew := c.Exec(`INSERT INTO texts (digest, title, body) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p.TextKey[:], p.Title, p.Text) > 0
		// The lock keeps another writer from deleting it before the page refers to it.
		if c.Get(db.Fields{&id}, `SELECT id FROM texts WHERE digest = $1 {lock}`, p.TextKey[:]) {
			if isNew {
				c.Index.NoteAdded(c, id)
			}
			return id
		}
	}
	return 0
}

// deleteTextIfUnused also makes a text that is still shared give up a title that none of its pages has.
func deleteTextIfUnused(c *db.Conn, id int64) {
	indexedTitle := db.Value[string](c, `SELECT title FROM texts WHERE id = $1 {lock}`, id)
	if c.Exists(`SELECT 1 FROM pages WHERE text_id = $1 AND title = $2`, id, indexedTitle) {
		return
	}
	c.Index.NoteDeleted(c, id)
	var title string
	if !c.Get(db.Fields{&title}, `SELECT title FROM pages WHERE text_id = $1 LIMIT 1`, id) {
		c.Exec(`DELETE FROM texts WHERE id = $1`, id)
		return
	}
	c.Exec(`UPDATE texts SET title = $2 WHERE id = $1`, id, title)
	c.Index.NoteAdded(c, id)
}
