package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Fetch is one request in the log. Status is 0 when no answer came.
type Fetch struct {
	At      time.Time
	URL     site.URL
	Status  int
	Bytes   int64
	Took    time.Duration
	Outcome Outcome
	// Bot is empty for the built-in crawler. Another's Uses decide whether its answer is thrown away, and are not logged.
	Bot  string
	Uses usage.Set
}

// logFetch adds a request to a site's log.
func (c frontierConn) logFetch(name site.Site, f Fetch) {
	c.Exec(`INSERT INTO fetches (site, at, url, status, bytes, took, outcome, bot) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		string(name), f.At, f.URL.String(), f.Status, f.Bytes, f.Took, string(f.Outcome), f.Bot)
}

// CapEnds returns when the site is next below a daily cap, or zero if it is now.
func (f *frontier) CapEnds(ctx context.Context, name site.Site, dailyCap int) (time.Time, error) {
	c := f.read(ctx, "reading a site's cap")
	ends := c.capEnds(name, dailyCap)
	return ends, c.Err
}

func (c frontierConn) capEnds(name site.Site, dailyCap int) time.Time {
	oldest := db.Value[time.Time](c, `SELECT at FROM fetches WHERE site = $1 AND at >= $2 ORDER BY at DESC LIMIT 1 OFFSET $3`,
		name, c.Now.Add(-policy.Day), dailyCap-1)
	if oldest.IsZero() {
		return oldest
	}
	return oldest.Add(policy.Day + time.Millisecond)
}
