package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Purpose says what an errand is for.
type Purpose string

// ForRobots reads robots.txt for the origin that is the errand's subject.
const ForRobots Purpose = "robots"

// Errand is one request that waits for the lease and pace of its URL's site.
// A redirect moves it on to the next site, so no worker ever needs two leases.
type Errand struct {
	Purpose Purpose
	Subject string
	URL     site.URL
	Hops    int
}

func (e *Errand) fields() fields {
	return fields{&e.Purpose, &e.Subject, (*urlColumn)(&e.URL), &e.Hops}
}

// NextErrand returns an errand at the site, or ErrNotFound.
func (s *Store) NextErrand(ctx context.Context, name site.Site) (Errand, error) {
	var errand Errand
	err := s.read(ctx).mustGet(errand.fields(), `SELECT purpose, subject, url, hops FROM errands WHERE site = $1 LIMIT 1`, name)
	return errand, err
}

// RobotsErrand returns the reading under way for an origin and the rest of the
// site that it waits at, or ErrNotFound.
func (s *Store) RobotsErrand(ctx context.Context, origin site.Origin) (Errand, Rest, error) {
	var errand Errand
	var rest Rest
	var leased bool
	err := s.read(ctx).mustGet(append(errand.fields(), &rest.Until, &rest.Reason, &leased), `SELECT purpose, subject, url, hops, not_before, waiting, lease IS NOT NULL
		FROM errands JOIN sites USING (site) WHERE purpose = $1 AND subject = $2`, ForRobots, origin)
	if leased {
		rest = Rest{Reason: WaitPace}
	}
	return errand, rest, err
}

func (c *conn) sendErrand(e *Errand) {
	c.ensureSite(e.URL.Site)
	c.exec(`INSERT INTO errands (purpose, subject, site, url, hops) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (purpose, subject) DO UPDATE SET site = $3, url = $4, hops = $5`, e.Purpose, e.Subject, e.URL.Site, e.URL.String(), e.Hops)
	c.wake(e.URL.Site)
}

func (c *conn) endErrand(e *Errand) {
	c.exec(`DELETE FROM errands WHERE purpose = $1 AND subject = $2`, e.Purpose, e.Subject)
}
