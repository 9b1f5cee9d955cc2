package frontier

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
	// IsHeldBack is true of one that failed because the site's opt-out record was not known.
	IsHeldBack bool
}

// LogFetch adds a request to a site's log. One that was held back is left out, since the site may turn out to have said stop.
func LogFetch(c *db.Conn, name site.Site, f Fetch) {
	if f.IsHeldBack {
		return
	}
	c.Exec(`INSERT INTO fetches (site, at, url, status, bytes, took, outcome, bot) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		string(name), f.At, f.URL.String(), f.Status, f.Bytes, f.Took, string(f.Outcome), f.Bot)
}

// CapEnds returns when a site's daily cap next has room for a kind of work, or zero if it has now.
func (s *Store) CapEnds(ctx context.Context, name site.Site, limits policy.Limits, work policy.Work) (time.Time, error) {
	if limits.DailyCap == 0 {
		return time.Time{}, nil
	}
	c := s.db.Read(ctx, "reading a site's cap")
	oldest := db.Value[time.Time](c, `SELECT at FROM fetches WHERE site = $1 AND at >= $2 ORDER BY at DESC LIMIT 1 OFFSET $3`,
		name, c.Now.Add(-policy.Day), limits.CapFor(work)-1)
	return dayAfter(oldest), c.Err
}

// ShareEnds returns when a share of a site's daily cap next has room, or zero if it has now.
func (s *Store) ShareEnds(ctx context.Context, name site.Site, share policy.Share) (time.Time, error) {
	if share.Requests == 0 {
		return time.Time{}, nil
	}
	c := s.db.Read(ctx, "reading a bot's share of a site's cap")
	oldest := db.Value[time.Time](c, `SELECT at FROM fetches WHERE site = $1 AND at >= $2 AND bot {texts $3} ORDER BY at DESC LIMIT 1 OFFSET $4`,
		name, c.Now.Add(-policy.Day), db.Texts(share.Names), share.Requests-1)
	return dayAfter(oldest), c.Err
}

// dayAfter returns when a request ceases to count, or zero for none.
func dayAfter(request time.Time) time.Time {
	if request.IsZero() {
		return request
	}
	return request.Add(policy.Day + time.Millisecond)
}

// RetryRefused makes the URLs of a site's last refusals due, now that those look like a block of the whole site.
func RetryRefused(c *db.Conn, name site.Site, refusals int) {
	c.Exec(`UPDATE urls SET due_at = $3 WHERE site = $1 AND cause <> '' AND due_at > $3
		AND url IN (SELECT url FROM fetches WHERE site = $1 AND outcome = 'refused' ORDER BY at DESC LIMIT $2)`, name, refusals, c.Now)
}

// LastRefused returns the URL that a site has refused last, or the zero URL.
func (s *Store) LastRefused(ctx context.Context, name site.Site) (site.URL, error) {
	c := s.db.Read(ctx, "finding a site's last refusal")
	u := db.Value[site.URL](c, `SELECT url FROM fetches WHERE site = $1 AND outcome = 'refused' ORDER BY at DESC LIMIT 1`, name)
	return u, c.Err
}
