package store

import (
	"encoding/json"
	"time"

	"golang.org/x/crypto/blake2b"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Page is a stored page.
type Page struct {
	ID, textID                   int64
	URL                          site.URL
	Title, Description, Language string
	Text                         string
	// SnippetText is Text without the parts that may not be quoted, and empty if there are none.
	SnippetText          string
	Author               string
	PublishedAt          time.Time
	Usage                usage.Preferences
	Canonical            site.URL // zero unless it is another URL of the same site
	NoArchive, NoSnippet bool
	MaxSnippet           int
	FetchedAt, ExpiresAt time.Time
	// CapturedAt is when this response first came, and FetchedAt when it was last seen.
	CapturedAt time.Time
	// An archive keeps a page that is gone, and one that is withdrawn by noindex or robots.txt. Only an export of all versions has the latter.
	GoneAt    time.Time
	Withdrawn bool
	// OverridesTDMRep says that the page itself allows mining, whatever tdmrep.json says. It is saved, and read only for a Judge.
	OverridesTDMRep bool
	// Response is the whole HTTP response, where that is kept.
	Response  []byte
	Truncated bool
	// TextKey identifies the text; see SetText.
	TextKey [blake2b.Size256]byte
}

// SetText sets the text and hashes it, so that the writer need not. Pages
// without text are told apart by their titles.
func (p *Page) SetText(text string) {
	if p.Text = text; text == "" {
		text = "\x00" + p.Title
	}
	p.TextKey = blake2b.Sum256([]byte(text))
}

type usageColumn usage.Preferences

func (u *usageColumn) Scan(src any) error {
	text, _ := src.(string)
	*u = usageColumn{}
	if text == "" || text == "{}" {
		return nil // as for most pages, and for a URL without one
	}
	return json.Unmarshal([]byte(text), u)
}

const pageColumns = `pages.id, text_id, pages.url, pages.title, description, language, usage, canonical, no_archive, no_snippet, max_snippet, fetched_at, expires_at,
	author, published_at, snippet_text, coalesce(captured_at, fetched_at), gone_at, withdrawn`

func (p *Page) fields() db.Fields {
	return db.Fields{&p.ID, &p.textID, &p.URL, &p.Title, &p.Description, &p.Language, (*usageColumn)(&p.Usage),
		&p.Canonical, &p.NoArchive, &p.NoSnippet, &p.MaxSnippet, &p.FetchedAt, &p.ExpiresAt,
		&p.Author, &p.PublishedAt, &p.SnippetText, &p.CapturedAt, &p.GoneAt, &p.Withdrawn}
}

func (p *Page) fieldsWithText() db.Fields { return append(p.fields(), &p.Text) }

func (c *conn) isKept(name site.Site, u site.URL) bool {
	return u != site.URL{} && c.Exists(`SELECT 1 FROM urls JOIN pages USING (id) WHERE urls.site = $1 AND urls.url = $2`, name, u.String())
}

// savePage spares a stored page that is held with its canonical URL, since nothing stops that page being fetched.
func (c *conn) savePage(entry *Entry, p *Page, archives bool) (saved bool) {
	var oldText int64
	var oldCanonical site.URL
	var aliases bool
	address := entry.URL.String()
	c.Get(db.Fields{&oldText, &oldCanonical, &aliases}, `SELECT coalesce(max(text_id), 0), max(canonical),
		EXISTS (SELECT 1 FROM pages WHERE canonical = $2) FROM pages WHERE id = $1`, entry.ID, address)
	if oldCanonical != (site.URL{}) && c.isHeld(urlRow{url: entry.URL, canonical: oldCanonical}) {
		return false
	}
	capturedAt, isNewResponse := p.FetchedAt, true
	if oldText != 0 {
		capturedAt, isNewResponse = c.retireResponse(entry.ID, p, archives)
	}
	textID := c.saveText(p)
	preferences, err := json.Marshal(p.Usage)
	c.Fail(err)
	c.Exec(`INSERT INTO pages (id, url, text_id, title, description, language, usage, canonical, no_archive, no_snippet, max_snippet, fetched_at, expires_at, site,
			overrides_tdmrep, author, published_at, snippet_text, captured_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)
		ON CONFLICT (id) DO UPDATE SET text_id = $3, title = $4, description = $5, language = $6, usage = $7, canonical = nullif($8, ''),
			no_archive = $9, no_snippet = $10, max_snippet = $11, fetched_at = $12, expires_at = $13, overrides_tdmrep = $15,
			author = $16, published_at = $17, snippet_text = $18, captured_at = $19, gone_at = NULL, withdrawn = FALSE, seq = NULL`,
		entry.ID, address, textID, p.Title, p.Description, p.Language, string(preferences), p.Canonical.String(),
		p.NoArchive, p.NoSnippet, p.MaxSnippet, p.FetchedAt, p.ExpiresAt, string(entry.URL.Site), p.OverridesTDMRep,
		p.Author, p.PublishedAt, p.SnippetText, capturedAt)
	if oldText != 0 {
		c.deleteTextIfUnused(oldText)
	}
	if p.Response != nil && isNewResponse {
		c.Exec(`INSERT INTO responses (id, truncated, raw) VALUES ($1, $2, $3)`, entry.ID, p.Truncated, p.Response)
	}
	if aliases && !archives {
		c.deleteAliasesOf(address)
	}
	return true
}

func (c *conn) deleteAliasesOf(address string) {
	// Any further ones meet their canonical page at their revisit.
	const mostAliases = 32
	for _, alias := range db.List(c, idAndURL, `SELECT id, url FROM pages WHERE canonical = $1 LIMIT $2`, address, mostAliases) {
		c.deletePage(alias)
		c.frontier().dropValidators(alias.id, Duplicate)
	}
}

// addRestrictions tightens what a stored page allows, unless that is nil.
func (c *conn) addRestrictions(entry *Entry, p *Page) {
	if p == nil {
		return
	}
	c.Exec(`UPDATE pages SET no_archive = no_archive OR $2, no_snippet = no_snippet OR $3, expires_at = coalesce($5, expires_at), seq = NULL,
		max_snippet = CASE WHEN $4 > 0 THEN $4 ELSE max_snippet END WHERE id = $1`, entry.ID, p.NoArchive, p.NoSnippet, p.MaxSnippet, p.ExpiresAt)
	if row := (urlRow{id: entry.ID, url: entry.URL}); p.NoArchive && !c.isHeld(row) {
		c.deleteResponses(row)
	}
}

// deletePage is the only way that a page leaves the store, and takes its versions too. It spares one under a legal hold.
func (c *conn) deletePage(row urlRow) (deleted bool) {
	var textID int64
	var address string
	stored := c.Get(db.Fields{&textID, &address, &row.canonical}, `SELECT text_id, url, canonical FROM pages WHERE id = $1 {lock}`, row.id)
	if !stored || c.isHeld(row) {
		return false
	}
	c.Exec(`DELETE FROM pages WHERE id = $1`, row.id)
	c.Exec(`DELETE FROM responses WHERE id = $1`, row.id)
	c.Exec(`DELETE FROM versions WHERE page_id = $1`, row.id)
	c.Exec(`INSERT INTO removals (at, url) VALUES ($1, $2)`, c.Now, address)
	c.deleteTextIfUnused(textID)
	c.oweErasure()
	return true
}
