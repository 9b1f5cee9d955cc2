package frontier

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// RequestLog is the part of a site's log that one reader sees.
type RequestLog struct {
	c           *db.Conn
	site        site.Site
	withPrivate bool
	leftOut     db.TextList
}

const inRequestLog = ` FROM fetches WHERE site = $2 AND ($3 OR NOT private) AND NOT (url {texts $4}) `

func wholeLog(c *db.Conn, name site.Site) RequestLog {
	return RequestLog{c: c, site: name, withPrivate: true, leftOut: db.TextList{}}
}

// Confidential says which URLs a site's owner is not told of. Without rules it covers none.
type Confidential interface {
	HasRules() bool
	Covers(site.URL) bool
}

// OwnersLog leaves out the requests for confidential URLs.
func OwnersLog(c *db.Conn, name site.Site, confidential Confidential) (RequestLog, error) {
	log := RequestLog{c: c, site: name, leftOut: db.TextList{}}
	if !confidential.HasRules() {
		return log, c.Err
	}
	var logged string
	var u site.URL
	c.Each(db.Fields{&logged, &u}, func() {
		if confidential.Covers(u) {
			log.leftOut = append(log.leftOut, logged)
		}
	}, `SELECT DISTINCT url, url FROM fetches WHERE site = $1`, name)
	return log, c.Err
}

// KeepFetchesPrivate takes the requests for a URL out of its owner's log for good.
func KeepFetchesPrivate(c *db.Conn, u site.URL) {
	c.Exec(`UPDATE fetches SET private = TRUE WHERE site = $1 AND url = $2`, u.Site, u.String())
}

// Latest returns requests, newest first.
func (l RequestLog) Latest(limit int) ([]Fetch, error) {
	fields := func(f *Fetch) db.Fields {
		return db.Fields{&f.At, &f.URL, &f.Status, &f.Bytes, &f.Took, &f.Outcome, &f.Bot}
	}
	fetches := db.List(l.c, fields, `SELECT at, url, status, bytes, took, outcome, bot`+inRequestLog+`ORDER BY at DESC, id DESC LIMIT $1`,
		limit, l.site, l.withPrivate, l.leftOut)
	return fetches, l.c.Err
}

// StatusCount is how often a site gave one status.
type StatusCount struct{ Status, Count int }

// ByDay counts the requests of each of the last days.
func (l RequestLog) ByDay(days int) ([]logbook.Tally, error) {
	return logbook.Series(l.c, policy.Day, days, `SELECT min(at), count(*)`+inRequestLog+`AND at >= $1 GROUP BY at / 86400000`,
		l.site, l.withPrivate, l.leftOut)
}

// ByStatus counts the requests since a time.
func (l RequestLog) ByStatus(since time.Time) ([]StatusCount, error) {
	statuses := db.List(l.c, func(s *StatusCount) db.Fields { return db.Fields{&s.Status, &s.Count} },
		`SELECT status, count(*)`+inRequestLog+`AND at >= $1 GROUP BY status ORDER BY status`, since, l.site, l.withPrivate, l.leftOut)
	return statuses, l.c.Err
}

// Fetches returns a site's latest requests, newest first.
func (s *Store) Fetches(ctx context.Context, name site.Site, limit int) ([]Fetch, error) {
	return wholeLog(s.db.ReadInBulk(ctx, "listing a site's requests"), name).Latest(limit)
}

// History counts a site's logged requests of each of the last days.
func (s *Store) History(ctx context.Context, name site.Site, days int) ([]logbook.Tally, error) {
	return wholeLog(s.db.ReadInBulk(ctx, "counting a site's requests"), name).ByDay(days)
}
