package frontier

import (
	"database/sql"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Link is a URL with its place in the crawl.
type Link struct {
	URL      site.URL
	Seeded   bool
	Listing  bool // announced as a sitemap or feed
	Priority int
	Depth    int
	MaxDepth int // a seed's own limit; the policy's applies too
	Hops     int // redirects and sitemap indexes in a row
	// SeedID and FoundOn are the IDs of the seed that it belongs to and of the URL that led to it, or 0.
	SeedID, FoundOn int64
	FoundAs         Way
	// Within is what its seed's links are kept to, or zero.
	Within site.URL
}

// IsOutside spares sitemaps, which list the pages of every folder.
func (l Link) IsOutside() bool {
	isSitemap := l.Listing && l.FoundAs != AsLink
	return l.Within != site.URL{} && !l.IsStart() && !isSitemap && !l.URL.IsUnder(l.Within)
}

// IsStart reports whether the link is a seed, or where one redirects to.
func (l Link) IsStart() bool { return l.Seeded || l.Depth == 0 && l.Hops > 0 }

// A URL that was never fetched is due at a "time" in the first minutes of 1970
// that ranks it by priority and then depth, so one index orders the whole queue.
const (
	ranksPerPriority = policy.MaxDepth + 1
	lastRank         = (MaxPriority + 1) * ranksPerPriority
)

func (l Link) rank() int64 { return int64(1 + (MaxPriority-l.Priority)*ranksPerPriority + l.Depth) }

const insertURLs = `INSERT INTO urls (site, url, due_at, seeded, listing, priority, depth, max_depth, hops, seed, found_on, found_as, prefix)`

func (l Link) row() db.Fields {
	prefix := sql.NullString{}
	if l.Seeded {
		prefix = sql.NullString{String: l.Within.String(), Valid: true}
	}
	return db.Fields{string(l.URL.Site), l.URL.String(), l.rank(), l.Seeded, l.Listing, l.Priority, l.Depth, l.MaxDepth, l.Hops,
		unlessZero(l.SeedID), unlessZero(l.FoundOn), string(l.FoundAs), prefix}
}

func unlessZero(number int64) sql.NullInt64 { return sql.NullInt64{Int64: number, Valid: number != 0} }

// Entry is a URL in the queue, with what is remembered of its last fetch.
type Entry struct {
	ID int64
	Link
	Outcome  Outcome
	DueAt    time.Time
	Attempts int
	Revisit  time.Duration
	// ETag and Modified are the validators exactly as received.
	ETag, Modified []byte
	Digest         []byte
	// LeadsTo is where it redirects to, the canonical URL that it names on any site, or the page that it repeats.
	LeadsTo site.URL
	// These four are of its last request. Detail quotes the header or tag that decided its outcome.
	TriedAt time.Time
	Status  int
	Cause   Cause
	Detail  string
	// Shape is the same for pages that repeat each other, and 0 for one that cannot be repeated without end.
	Shape int64
	// SeedRemoved is true once the seed that it belongs to is none any more.
	SeedRemoved bool
}

// OutOfReach returns why the URL is not to be fetched under a limit on depth, or "".
func (e *Entry) OutOfReach(maxDepth int) Outcome {
	switch {
	case e.SeedRemoved:
		return Unseeded
	case e.Depth > min(e.MaxDepth, maxDepth):
		return TooDeep
	case e.IsOutside():
		return Outside
	}
	return ""
}

// selectEntries reads a URL's limits from its seed, so that a change of those holds at once.
const selectEntries = `SELECT id, url, seeded, listing, priority, depth, coalesce(seed_depth, max_depth), hops, outcome, due_at, attempts, revisit,
		etag, modified, digest, leads_to, CASE WHEN seeded THEN id ELSE coalesce(seed, 0) END, coalesce(found_on, 0), found_as, seed_prefix,
		tried_at, status, cause, detail, coalesce(shape, 0), seed IS NOT NULL AND NOT coalesce(seed_stands, FALSE)
	FROM urls LEFT JOIN (SELECT id AS seed_id, seeded AS seed_stands, max_depth AS seed_depth, prefix AS seed_prefix FROM urls) AS seeds
		ON seed_id = coalesce(seed, id) WHERE `

func (e *Entry) fields() db.Fields {
	return db.Fields{&e.ID, &e.URL, &e.Seeded, &e.Listing, &e.Priority, &e.Depth, &e.MaxDepth, &e.Hops, &e.Outcome, &e.DueAt, &e.Attempts, &e.Revisit,
		&e.ETag, &e.Modified, &e.Digest, &e.LeadsTo, &e.SeedID, &e.FoundOn, &e.FoundAs, &e.Within,
		&e.TriedAt, &e.Status, &e.Cause, &e.Detail, &e.Shape, &e.SeedRemoved}
}

// EntryAt returns nil for a URL that is not in the crawl.
func EntryAt(c *db.Conn, u site.URL) (*Entry, error) {
	entry := &Entry{}
	if !c.Get(entry.fields(), selectEntries+`site = $1 AND url = $2`, u.Site, u.String()) {
		return nil, c.Err
	}
	return entry, nil
}

// UpdateEntry saves what a fetch has found out about a URL.
func UpdateEntry(c *db.Conn, e *Entry) {
	c.Exec(`UPDATE urls SET outcome = $2, due_at = $3, attempts = $4, revisit = $5, etag = $6, modified = $7, digest = $8,
		leads_to = nullif($9, ''), leads_to_site = nullif($10, ''), tried_at = $11, status = $12, cause = $13, detail = $14, shape = $15 WHERE id = $1`,
		e.ID, string(e.Outcome), e.DueAt, e.Attempts, e.Revisit, e.ETag, e.Modified, e.Digest, e.LeadsTo.String(), string(e.LeadsTo.Site),
		e.TriedAt, e.Status, string(e.Cause), db.Storable(e.Detail), unlessZero(e.Shape))
}
