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
	// Work is set by NextErrand: the most urgent that people wait for at the
	// site, since a check may wait for a reading of robots.txt.
	Work policy.Work
}

func (e *Errand) fields() fields {
	return fields{&e.Purpose, &e.Subject, (*urlColumn)(&e.URL), &e.Hops}
}

const askedErrands = `SELECT 1 FROM errands WHERE site = $1 AND asked`

// A check goes before refreshes, and after any reading of robots.txt that it could be waiting for.
const errandOrder = `CASE WHEN purpose = 'proof' THEN 1 WHEN hops > 0 OR EXISTS (SELECT 1 FROM errands AS checks WHERE checks.site = $1
	AND checks.purpose = 'proof' AND substr(checks.url, 1, length(errands.subject) + 1) = errands.subject || '/') THEN 0 ELSE 2 END`

// NextErrand returns the site's most urgent errand, or ErrNotFound.
func (s *Store) NextErrand(ctx context.Context, name site.Site) (Errand, error) {
	var errand Errand
	var asked, checking bool
	err := s.read(ctx).mustGet(append(errand.fields(), &asked, &checking), `SELECT purpose, subject, url, hops, EXISTS (`+askedErrands+`),
		EXISTS (`+askedErrands+` AND purpose = $2) FROM errands WHERE site = $1 ORDER BY `+errandOrder+` LIMIT 1`, name, ForProof)
	if checking {
		errand.Work = ForProof.work()
	} else if asked {
		errand.Work = ForRobots.work()
	}
	return errand, err
}

func (p Purpose) work() policy.Work {
	if p == ForProof {
		return policy.Checking
	}
	return policy.Refreshing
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

// sendErrand adds an errand, or moves it on. At another site than the one that
// it was asked for, it is an ordinary request.
func (c *conn) sendErrand(e *Errand) {
	c.ensureSite(e.URL.Site)
	c.exec(`INSERT INTO errands (purpose, subject, site, url, hops) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (purpose, subject) DO UPDATE SET asked = errands.asked AND errands.site = $3, site = $3, url = $4, hops = $5`,
		e.Purpose, e.Subject, e.URL.Site, e.URL.String(), e.Hops)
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

// askErrand is sendErrand for one that a person waits for.
func (c *conn) askErrand(e *Errand) {
	c.sendErrand(e)
	c.exec(`UPDATE errands SET asked = TRUE WHERE purpose = $1 AND subject = $2`, e.Purpose, e.Subject)
	c.reconsider(e.URL.Site)
}

// RequestRobots asks the crawler to read again a robots.txt that it has read
// before, and the site's others with it.
func (s *Store) RequestRobots(ctx context.Context, root site.URL) error {
	return s.write(ctx, urgent, func(c *conn) error {
		c.lockSites([]site.Site{root.Site})
		switch {
		case !c.exists(`SELECT 1 FROM origins WHERE site = $1 AND origin = $2`, root.Site, root.Origin()):
			return ErrNotFound
		case c.checkOne(RobotsErrandFor(root).URL).Excluded():
			return ErrExcluded
		case c.exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2 AND asked`, ForRobots, root.Origin()):
			return nil
		case !nextFree(c.allowancesUsed(root.Site, ForRobots), policy.ErrandsPerDay).IsZero():
			return ErrDailyLimit
		}
		c.useAllowance(root.Site, ForRobots, allowance{})
		roots := list(c, func(u *site.URL) fields { return fields{(*urlColumn)(u)} },
			`SELECT origin FROM origins WHERE site = $1 ORDER BY origin <> $2, coalesce(read_at, 0) DESC LIMIT $3`, root.Site, root.Origin(), maxOriginsRefreshed)
		for _, held := range roots {
			if held.Site == root.Site {
				c.askErrand(RobotsErrandFor(held))
			}
		}
		return nil
	})
}

// With and without www, over http and https.
const maxOriginsRefreshed = 4

// RobotsErrandFor starts a reading of an origin's robots.txt.
func RobotsErrandFor(root site.URL) *Errand {
	return &Errand{Purpose: ForRobots, Subject: string(root.Origin()), URL: root.At("/robots.txt")}
}
