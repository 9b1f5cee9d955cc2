package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Fetches returns a site's latest requests, newest first.
func (s *Store) Fetches(ctx context.Context, name site.Site, limit int) ([]Fetch, error) {
	c := s.readInBulk(ctx, "listing a site's requests")
	fetches := db.List(c, func(f *Fetch) db.Fields {
		return db.Fields{&f.At, &f.URL, &f.Status, &f.Bytes, &f.Took, &f.Outcome, &f.Bot}
	},
		`SELECT at, url, status, bytes, took, outcome, bot FROM fetches WHERE site = $1 ORDER BY at DESC, id DESC LIMIT $2`, name, limit)
	return fetches, c.Err
}

// StatusCount is how often a site gave one status.
type StatusCount struct{ Status, Count int }

// History sums up a site's logged requests of the last days.
func (s *Store) History(ctx context.Context, name site.Site, days int) (byDay []Tally, statuses []StatusCount, err error) {
	c := s.readInBulk(ctx, "counting a site's requests")
	byDay = c.series(policy.Day, days, `SELECT min(at), count(*) FROM fetches WHERE at >= $1 AND site = $2 GROUP BY at / 86400000`, name)
	statuses = db.List(c, func(s *StatusCount) db.Fields { return db.Fields{&s.Status, &s.Count} },
		`SELECT status, count(*) FROM fetches WHERE site = $1 AND at >= $2 GROUP BY status ORDER BY status`, name, byDay[0].From)
	return byDay, statuses, c.Err
}
