package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// Fetch is one request in the log. Status is 0 when no answer came.
type Fetch struct {
	At      time.Time
	URL     site.URL
	Status  int
	Bytes   int64
	Took    time.Duration
	Outcome Outcome
}

func (c *conn) logFetch(name site.Site, f Fetch) {
	c.exec(`INSERT INTO fetches (site, at, url, status, bytes, took, outcome) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		string(name), f.At, f.URL.String(), f.Status, f.Bytes, f.Took, string(f.Outcome))
}

// CapEnds returns when the site is next below a daily cap, or zero if it is now.
func (s *Store) CapEnds(ctx context.Context, name site.Site, dailyCap int) (time.Time, error) {
	c := s.read(ctx)
	ends := c.capEnds(name, dailyCap)
	return ends, c.err
}

func (c *conn) capEnds(name site.Site, dailyCap int) time.Time {
	oldest := value[time.Time](c, `SELECT at FROM fetches WHERE site = $1 AND at >= $2 ORDER BY at DESC LIMIT 1 OFFSET $3`,
		name, c.now.Add(-policy.Day), dailyCap-1)
	if oldest.IsZero() {
		return oldest
	}
	return oldest.Add(policy.Day + time.Millisecond)
}

// Fetches returns a site's latest requests, newest first.
func (s *Store) Fetches(ctx context.Context, name site.Site, limit int) ([]Fetch, error) {
	c := s.read(ctx)
	fetches := list(c, func(f *Fetch) fields {
		return fields{&f.At, (*urlColumn)(&f.URL), &f.Status, &f.Bytes, &f.Took, &f.Outcome}
	},
		`SELECT at, url, status, bytes, took, outcome FROM fetches WHERE site = $1 ORDER BY at DESC, id DESC LIMIT $2`, name, limit)
	return fetches, c.err
}

// StatusCount is how often a site gave one status.
type StatusCount struct{ Status, Count int }

// History sums up a site's logged requests of the last days.
func (s *Store) History(ctx context.Context, name site.Site, days int) (byDay []Tally, statuses []StatusCount, err error) {
	c := s.read(ctx)
	byDay = c.series(policy.Day, days, `SELECT min(at), count(*) FROM fetches WHERE at >= $1 AND site = $2 GROUP BY at / 86400000`, name)
	statuses = list(c, func(s *StatusCount) fields { return fields{&s.Status, &s.Count} },
		`SELECT status, count(*) FROM fetches WHERE site = $1 AND at >= $2 GROUP BY status ORDER BY status`, name, byDay[0].From)
	return byDay, statuses, c.err
}
