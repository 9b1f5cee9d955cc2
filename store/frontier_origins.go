package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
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
	// These two are Failures and RetryAt for tdmrep.json.
	TDMRepFailures int
	TDMRepRetryAt  time.Time
}

// IsTDMRepUnknown reports whether its tdmrep.json has been asked for, and never been read.
func (o *Origin) IsTDMRepUnknown() bool { return o.TDMRepFailures > 0 && o.TDMRepReadAt.IsZero() }

// StillAsks reports whether a delay in its robots.txt holds, by the same rule as CrawlDelay.
func (o *Origin) StillAsks(delay time.Duration, now time.Time) bool {
	return o.ReadAt.IsZero() || now.Sub(o.ReadAt) < delay+policy.Day
}

const originColumns = `origin, status, read_at, used, delay, robots, failures, retry_at, tdmrep, tdmrep_read_at, tdmrep_failures, tdmrep_retry_at`

func (o *Origin) fields() db.Fields {
	return db.Fields{&o.Root, &o.Status, &o.ReadAt, &o.Used, &o.Delay, &o.Robots, &o.Failures, &o.RetryAt, &o.TDMRep, &o.TDMRepReadAt, &o.TDMRepFailures, &o.TDMRepRetryAt}
}

// Origin returns the copy for a URL's origin, empty if there is none.
func (f *frontier) Origin(ctx context.Context, u site.URL) (Origin, error) {
	origin := Origin{Root: u.At("/")}
	c := f.read(ctx, "reading robots.txt")
	c.Get(origin.fields(), `SELECT `+originColumns+` FROM origins WHERE site = $1 AND origin = $2`, u.Site, u.Origin())
	return origin, c.Err
}

// Origins returns a site's most recently read copies.
func (f *frontier) Origins(ctx context.Context, name site.Site) ([]Origin, error) {
	c := f.read(ctx, "listing robots.txt files")
	origins := db.List(c, (*Origin).fields, `SELECT `+originColumns+` FROM origins WHERE site = $1 ORDER BY coalesce(read_at, 0) DESC LIMIT 8`, name)
	return origins, c.Err
}

// CrawlDelay returns the longest delay that any origin of the site has asked
// for lately, since they all share one pace.
func (f *frontier) CrawlDelay(ctx context.Context, name site.Site) (time.Duration, error) {
	c := f.read(ctx, "reading a site's Crawl-delay")
	delay := db.Value[time.Duration](c, `SELECT max(delay) FROM origins WHERE site = $1 AND (read_at IS NULL OR read_at + delay > $2)`, name, c.Now.Add(-policy.Day))
	return delay, c.Err
}

// saveOrigin replaces the copy of an origin's robots.txt. Its two files are saved apart,
// since a redirect lets workers at two sites read them at the same time.
func (c frontierConn) saveOrigin(o *Origin) {
	c.Exec(`INSERT INTO origins (`+originColumns+`, site) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (site, origin) DO UPDATE SET status = $2, read_at = $3, used = $4, delay = $5, robots = $6,
			failures = $7, retry_at = $8`,
		o.Root.Origin(), o.Status, o.ReadAt, o.Used, o.Delay, o.Robots, o.Failures, o.RetryAt, o.TDMRep, o.TDMRepReadAt, o.TDMRepFailures, o.TDMRepRetryAt, o.Root.Site)
}

func (c frontierConn) saveTDMRep(o *Origin) {
	c.Exec(`UPDATE origins SET tdmrep = $3, tdmrep_read_at = $4, tdmrep_failures = $5, tdmrep_retry_at = $6 WHERE site = $1 AND origin = $2`,
		o.Root.Site, o.Root.Origin(), o.TDMRep, o.TDMRepReadAt, o.TDMRepFailures, o.TDMRepRetryAt)
}
