package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// Origin is the crawler's copy of one origin's robots.txt and tdmrep.json.
type Origin struct {
	Root   site.URL
	Status int
	ReadAt time.Time // zero while no reading may be used
	Used   bool      // a page has been fetched under this reading
	Delay  time.Duration
	Robots []byte
	// Failures counts failed readings in a row; the next is not tried before RetryAt.
	Failures     int
	RetryAt      time.Time
	TDMRep       []byte
	TDMRepReadAt time.Time
}

const originColumns = `origin, status, read_at, used, delay, robots, failures, retry_at, tdmrep, tdmrep_read_at`

func (o *Origin) fields() fields {
	return fields{(*urlColumn)(&o.Root), &o.Status, &o.ReadAt, &o.Used, &o.Delay, &o.Robots, &o.Failures, &o.RetryAt, &o.TDMRep, &o.TDMRepReadAt}
}

// Origin returns the copy for a URL's origin, empty if there is none.
func (s *Store) Origin(ctx context.Context, u site.URL) (Origin, error) {
	origin := Origin{Root: u.At("/")}
	c := s.read(ctx)
	c.get(origin.fields(), `SELECT `+originColumns+` FROM origins WHERE site = $1 AND origin = $2`, u.Site, u.Origin())
	return origin, c.err
}

// Origins returns a site's most recently read copies.
func (s *Store) Origins(ctx context.Context, name site.Site) ([]Origin, error) {
	c := s.read(ctx)
	origins := list(c, (*Origin).fields, `SELECT `+originColumns+` FROM origins WHERE site = $1 ORDER BY coalesce(read_at, 0) DESC LIMIT 8`, name)
	return origins, c.err
}

// CrawlDelay returns the longest delay that any origin of the site has asked
// for lately, since they all share one pace.
func (s *Store) CrawlDelay(ctx context.Context, name site.Site) (time.Duration, error) {
	c := s.read(ctx)
	delay := value[time.Duration](c, `SELECT max(delay) FROM origins WHERE site = $1 AND (read_at IS NULL OR read_at + delay > $2)`, name, c.now.Add(-policy.Day))
	return delay, c.err
}

func (c *conn) saveOrigin(o *Origin) {
	c.exec(`INSERT INTO origins (`+originColumns+`, site) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (site, origin) DO UPDATE SET status = $2, read_at = $3, used = $4, delay = $5, robots = $6,
			failures = $7, retry_at = $8, tdmrep = $9, tdmrep_read_at = $10`,
		o.Root.Origin(), o.Status, o.ReadAt, o.Used, o.Delay, o.Robots, o.Failures, o.RetryAt, o.TDMRep, o.TDMRepReadAt, o.Root.Site)
}

// ApplyRobots brings an origin's URLs in line with a changed robots.txt: pages
// for which refusal gives an outcome leave the store, and URLs that it no longer
// disallows are queued again.
func (s *Store) ApplyRobots(ctx context.Context, root site.URL, refusal func(site.URL) Outcome) error {
	concerns := func(row urlRow) bool {
		if row.url.Origin() != root.Origin() || (!row.stored && row.outcome != Disallowed) {
			return false
		}
		verdict := refusal(row.url)
		return row.stored && verdict != "" || !row.stored && verdict != Disallowed
	}
	return s.walkSite(ctx, root.Site, concerns, func(c *conn, rows []urlRow) {
		for _, row := range rows {
			if !row.stored {
				c.requeue(row.id)
			} else if c.deletePages([]urlRow{row}) > 0 {
				c.exec(`UPDATE urls SET outcome = $2, etag = NULL, modified = NULL WHERE id = $1`, row.id, refusal(row.url))
			}
		}
		c.wake(root.Site)
	})
}
