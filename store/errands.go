package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// Purpose says what an errand is for.
type Purpose string

// The subject of an errand is an origin for ForRobots, and a proof for ForProof.
const (
	ForRobots Purpose = "robots"
	ForProof  Purpose = "proof"
)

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

// NextErrand returns an errand at the site, robots.txt first, or ErrNotFound.
func (s *Store) NextErrand(ctx context.Context, name site.Site) (Errand, error) {
	var errand Errand
	err := s.read(ctx).mustGet(errand.fields(), `SELECT purpose, subject, url, hops FROM errands WHERE site = $1 ORDER BY purpose DESC LIMIT 1`, name)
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

// The reasons for which a visitor's errand is refused.
var (
	ErrExcluded   = errors.New("the address is excluded")
	ErrDailyLimit = errors.New("the site's daily allowance is used up")
)

// requestErrand is sendErrand for one that a visitor asked for.
func (c *conn) requestErrand(e *Errand) error {
	c.ensureSite(e.URL.Site)
	c.lockSites([]site.Site{e.URL.Site})
	if c.checkOne(e.URL).Excluded() {
		return ErrExcluded
	}
	used := value[int](c, `SELECT count(*) FROM allowances WHERE site = $1 AND purpose = $2 AND at > $3`, e.URL.Site, e.Purpose, c.now.Add(-policy.Day))
	if used >= policy.ErrandsPerDay {
		return ErrDailyLimit
	}
	c.exec(`INSERT INTO allowances (site, purpose, at) VALUES ($1, $2, $3)`, e.URL.Site, e.Purpose, c.now)
	c.sendErrand(e)
	return nil
}

// RequestRobots asks the crawler to read again a robots.txt that it has read before.
func (s *Store) RequestRobots(ctx context.Context, root site.URL) error {
	return s.write(ctx, urgent, func(c *conn) error {
		switch {
		case !c.exists(`SELECT 1 FROM origins WHERE site = $1 AND origin = $2`, root.Site, root.Origin()):
			return ErrNotFound
		case c.exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2`, ForRobots, root.Origin()):
			return nil
		}
		return c.requestErrand(RobotsErrandFor(root))
	})
}

// RobotsErrandFor starts a reading of an origin's robots.txt.
func RobotsErrandFor(root site.URL) *Errand {
	return &Errand{Purpose: ForRobots, Subject: string(root.Origin()), URL: root.At("/robots.txt")}
}
