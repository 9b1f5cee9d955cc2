package frontier

import (
	"math"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Requeue makes a URL due as if new.
func Requeue(c *db.Conn, id int64) {
	c.Exec(`UPDATE urls SET outcome = 'queued', due_at = 1 + ($2 - priority) * $3 + depth, etag = NULL, modified = NULL
		WHERE id = $1`, id, MaxPriority, ranksPerPriority)
}

// DropValidators records why a URL's page has gone, and makes its next request ask for the whole of it.
func DropValidators(c *db.Conn, id int64, why Outcome) {
	c.Exec(`UPDATE urls SET outcome = $2, etag = NULL, modified = NULL, detail = '' WHERE id = $1`, id, why)
}

// ReadInFull makes the next request for a URL ask for all of it, since a 304 has no links.
func ReadInFull(c *db.Conn, id int64) {
	c.Exec(`UPDATE urls SET etag = NULL, modified = NULL WHERE id = $1`, id)
}

// MarkRepeated takes a URL out of the queue as one more address of a known page.
func MarkRepeated(c *db.Conn, id int64, original site.URL) {
	c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL, etag = NULL, modified = NULL, shape = NULL, leads_to = $3, leads_to_site = $4
		WHERE id = $1`, id, Repeated, original.String(), original.Site)
}

// FollowVerdict takes an excluded URL out of the queue, or puts one back that no longer is. A URL that
// was fetched keeps its revisit date, so that an exclusion and its lifting cause no early revisit.
func FollowVerdict(c *db.Conn, id int64, isExcluded bool) {
	if isExcluded {
		c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL WHERE id = $1 AND outcome = $3`, id, Excluded, Queued)
	} else if c.Exists(`SELECT 1 FROM urls WHERE id = $1 AND outcome = $2`, id, Excluded) {
		Requeue(c, id)
	}
}

// Forget is for an excluded URL without a page. It stays, with nothing of its last fetch, if it is wanted or is a seed.
func Forget(c *db.Conn, id int64, name site.Site, isWanted bool) {
	if !isWanted && c.Exec(`DELETE FROM urls WHERE id = $1 AND NOT seeded`, id) > 0 {
		countDiscovered(c, name, -1)
		return
	}
	c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL, etag = NULL, modified = NULL, digest = NULL, revisit = 0,
		leads_to = NULL, leads_to_site = NULL, cause = '', detail = '', shape = NULL WHERE id = $1`, id, Excluded)
}

// QueueAgain gives a forgotten URL the place of one that a seed links to.
func QueueAgain(c *db.Conn, u site.URL) error {
	LockSites(c, u.Site)
	maxDepth := db.Value[int](c, `SELECT coalesce((SELECT max_depth FROM urls WHERE site = $1 LIMIT 1), 1)`, u.Site)
	link := Link{URL: u, Depth: min(1, maxDepth), MaxDepth: maxDepth}
	return Discover(c, u.Site, Discovery{Links: []Link{link}, MaxPerSite: math.MaxInt32})
}

// RereadLinks makes the next request for a URL ask for all of it, and brings that of a seed or listing forward.
func RereadLinks(c *db.Conn, id int64) {
	ReadInFull(c, id)
	c.Exec(`UPDATE urls SET due_at = $2 WHERE id = $1 AND due_at > $2 AND (seeded OR listing)`, id, c.Now)
}

// RevisitNow brings a URL's next visit forward, behind the URLs that are new.
func RevisitNow(c *db.Conn, id int64, name site.Site) {
	LockSites(c, name)
	c.Exec(`UPDATE urls SET due_at = {least}(coalesce(due_at, $2), $2) WHERE id = $1`, id, c.Now)
	Wake(c, name)
}
