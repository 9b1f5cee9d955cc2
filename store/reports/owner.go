package reports

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// SiteForOwner is the report as it would be if nothing confidential had ever been crawled.
func (s *Store) SiteForOwner(ctx context.Context, name site.Site) (*SiteReport, error) {
	r, err := s.Site(ctx, name)
	if err != nil {
		return nil, err
	}
	c := s.db.ReadInBulk(ctx, "reporting to a site's owner")
	r.Confidential, err = pages.ConfidentialAt(c, name)
	if err != nil {
		return nil, err
	}
	r.Exclusions, r.Held = r.Exclusions.SeenByOwner(), false
	switch {
	case r.Confidential.AllCopies:
		r.Pages, r.Queued, r.NextWork = 0, 0, time.Time{}
	case len(r.Confidential.IDs) > 0:
		r.recount(c)
	}
	return r, c.Err
}

func (r *SiteReport) recount(c *db.Conn) {
	const others = ` WHERE site = $1 AND NOT (id {ids $2}) `
	ids := r.Confidential.IDs
	r.Pages = db.Value[int](c, `SELECT count(*) FROM pages`+others, r.Site, ids)
	due := db.Value[int](c, `SELECT count(*) FROM urls`+others+`AND due_at <= $3`, r.Site, ids, c.Now)
	r.Queued = min(due, MaxQueuedCounted)
	if !c.Exists(`SELECT 1 FROM errands WHERE site = $1`, r.Site) {
		r.NextWork = db.Value[time.Time](c, `SELECT min(due_at) FROM urls`+others, r.Site, ids)
	}
}

// Traffic is what a site's owner is shown of the requests to it.
type Traffic struct {
	Fetches  []frontier.Fetch
	Denials  []frontier.Denial
	ByDay    []logbook.Tally
	Statuses []frontier.StatusCount
}

// TrafficForOwner takes a report from SiteForOwner. It lists up to limit requests, and counts those of some days.
func (s *Store) TrafficForOwner(ctx context.Context, r *SiteReport, limit, days int) (traffic Traffic, err error) {
	log, err := frontier.OwnersLog(s.db.ReadInBulk(ctx, "listing a site's requests"), r.Site, r.Confidential)
	if err != nil {
		return traffic, err
	}
	traffic.Fetches, err = log.Latest(limit)
	if err != nil {
		return traffic, err
	}
	traffic.ByDay, err = log.ByDay(days)
	if err != nil {
		return traffic, err
	}
	traffic.Statuses, err = log.ByStatus(traffic.ByDay[0].From)
	if err != nil {
		return traffic, err
	}
	traffic.Denials, err = frontier.New(s.db).OwnersDenials(ctx, r.Site, r.Confidential.Covers, limit)
	return traffic, err
}
