package store

import (
	"context"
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

// entry reports false for a URL that is not known.
func (c frontierConn) entry(u site.URL) (entry Entry, known bool) {
	known = c.Get(entry.fields(), selectEntries+`site = $1 AND url = $2`, u.Site, u.String())
	return entry, known
}

// Pick narrows the choice of a site's next URL.
type Pick struct {
	DueBy    time.Time
	Revisits bool // only URLs that were tried before
	// NotUnder passes over the URLs that start with it.
	NotUnder string
	// Newest takes the URL that was found last.
	Newest bool
	// Reachable passes over origins whose robots.txt or tdmrep.json failed. If that leaves
	// nothing, it picks from the origin that may be tried again first.
	Reachable bool
}

// NextEntry returns the site's most urgent URL, or ErrNotFound.
func (f *frontier) NextEntry(ctx context.Context, name site.Site, pick Pick) (Entry, error) {
	query := selectEntries + `site = $1 AND due_at > $2 AND due_at <= $3`
	after := 0
	if pick.Revisits {
		after = lastRank
	}
	var entry Entry
	c := f.read(ctx, "picking a URL")
	const first = ` ORDER BY due_at, id LIMIT 1`
	if pick.Newest {
		err := c.MustGet(entry.fields(), query+` ORDER BY id + 0 DESC LIMIT 1`, name, after, pick.DueBy)
		return entry, err
	}
	if pick.NotUnder != "" {
		err := c.MustGet(entry.fields(), query+` AND (url < $4 OR url >= $5)`+first, name, after, pick.DueBy, pick.NotUnder, db.AfterPrefix(pick.NotUnder))
		return entry, err
	}
	if !pick.Reachable {
		err := c.MustGet(entry.fields(), query+first, name, after, pick.DueBy)
		return entry, err
	}
	found := c.Get(entry.fields(), query+` AND NOT EXISTS (SELECT 1 FROM origins WHERE origins.site = $1 AND failures + tdmrep_failures > 0
		AND substr(url, 1, length(origin) + 1) = origin || '/')`+first, name, after, pick.DueBy)
	for _, root := range db.Column[string](c, `SELECT origin || '/' FROM origins WHERE site = $1 AND failures + tdmrep_failures > 0
		ORDER BY {greatest}(coalesce(retry_at, 0), coalesce(tdmrep_retry_at, 0))`, name) {
		found = found || c.Get(entry.fields(), query+` AND url >= $4 AND url < $5`+first, name, after, pick.DueBy, root, db.AfterPrefix(root))
	}
	if !found && c.Err == nil {
		return entry, db.ErrNotFound
	}
	return entry, c.Err
}

// requeue makes a URL due as if new.
func (c frontierConn) requeue(id int64) {
	c.Exec(`UPDATE urls SET outcome = 'queued', due_at = 1 + ($2 - priority) * $3 + depth, etag = NULL, modified = NULL
		WHERE id = $1`, id, MaxPriority, ranksPerPriority)
}

// dropValidators records why a URL's page has gone, and makes its next request ask for the whole of it.
func (c frontierConn) dropValidators(id int64, why Outcome) {
	c.Exec(`UPDATE urls SET outcome = $2, etag = NULL, modified = NULL, detail = '' WHERE id = $1`, id, why)
}

// updateEntry saves what a fetch has found out about a URL.
func (c frontierConn) updateEntry(e *Entry) {
	c.Exec(`UPDATE urls SET outcome = $2, due_at = $3, attempts = $4, revisit = $5, etag = $6, modified = $7, digest = $8,
		leads_to = nullif($9, ''), leads_to_site = nullif($10, ''), tried_at = $11, status = $12, cause = $13, detail = $14, shape = $15 WHERE id = $1`,
		e.ID, string(e.Outcome), e.DueAt, e.Attempts, e.Revisit, e.ETag, e.Modified, e.Digest, e.LeadsTo.String(), string(e.LeadsTo.Site),
		e.TriedAt, e.Status, string(e.Cause), db.Storable(e.Detail), unlessZero(e.Shape))
}

// Backlog counts the URLs that are due but put off, by the reason.
func (f *frontier) Backlog(ctx context.Context) (map[Wait]int, error) {
	backlog := map[Wait]int{}
	var reason Wait
	var count int
	c := f.readInBulk(ctx, "counting the backlog")
	c.Each(db.Fields{&reason, &count}, func() { backlog[reason] = count }, `SELECT waiting, count(*) FROM sites JOIN urls USING (site)
		WHERE sites.due_at <= $1 AND urls.due_at <= $1 AND waiting <> 'excluded' GROUP BY waiting`, c.Now)
	return backlog, c.Err
}
