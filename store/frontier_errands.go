package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Purpose says what an errand is for.
type Purpose string

// The subject of an errand is an origin for ForRobots and ForTDMRep, and a proof for ForProof.
const (
	ForRobots Purpose = "robots"
	ForTDMRep Purpose = "tdmrep"
	ForProof  Purpose = "proof"
)

// Errand is one request that waits for the lease and pace of its URL's site.
// A redirect moves it on to the next site, so no worker ever needs two leases.
type Errand struct {
	Purpose Purpose
	Subject string
	URL     site.URL
	Hops    int
	// Bot sends it, and is empty for the built-in crawler.
	Bot string
	// Work is set by NextErrand: the most urgent that people wait for at the
	// site, since a check may wait for a reading of robots.txt.
	Work policy.Work
}

func (e *Errand) fields() db.Fields {
	return db.Fields{&e.Purpose, &e.Subject, &e.URL, &e.Hops, &e.Bot}
}

const askedErrands = `SELECT 1 FROM errands WHERE site = $1 AND asked`

// A check goes before refreshes, and after any reading of robots.txt that it could be waiting for.
const errandOrder = `CASE WHEN purpose = 'proof' THEN 1 WHEN purpose = 'tdmrep' THEN 3 WHEN hops > 0 OR EXISTS (SELECT 1 FROM errands AS checks WHERE checks.site = $1
	AND checks.purpose = 'proof' AND substr(checks.url, 1, length(errands.subject) + 1) = errands.subject || '/') THEN 0 ELSE 2 END`

// NextErrand returns the site's most urgent errand, or ErrNotFound.
func (f *frontier) NextErrand(ctx context.Context, name site.Site) (Errand, error) {
	var errand Errand
	var asked, checking bool
	err := f.read(ctx, "picking an errand").MustGet(append(errand.fields(), &asked, &checking), `SELECT purpose, subject, url, hops, bot, EXISTS (`+askedErrands+`),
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

// RobotsErrand is Reading for robots.txt.
func (f *frontier) RobotsErrand(ctx context.Context, origin site.Origin) (Errand, Rest, error) {
	return f.Reading(ctx, ForRobots, origin)
}

// Reading returns the errand under way for one of an origin's files and the rest
// of the site that it waits at, or ErrNotFound.
func (f *frontier) Reading(ctx context.Context, purpose Purpose, origin site.Origin) (Errand, Rest, error) {
	var errand Errand
	var rest Rest
	var leased bool
	err := f.read(ctx, "finding a reading of a site's rules").MustGet(append(errand.fields(), &rest.Until, &rest.Reason, &leased), `SELECT purpose, subject, url, hops, bot, not_before, waiting, lease IS NOT NULL
		FROM errands JOIN sites USING (site) WHERE purpose = $1 AND subject = $2`, purpose, origin)
	if leased {
		rest = Rest{Reason: WaitPace}
	}
	return errand, rest, err
}

// sendErrand adds an errand, or moves it on. At another site than the one that
// it was asked for, it is an ordinary request.
func (c frontierConn) sendErrand(e *Errand) {
	c.ensureSite(e.URL.Site)
	c.Exec(`INSERT INTO errands (purpose, subject, site, url, hops, bot) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (purpose, subject) DO UPDATE SET asked = errands.asked AND errands.site = $3, site = $3, url = $4, hops = $5, bot = $6`,
		e.Purpose, e.Subject, e.URL.Site, e.URL.String(), e.Hops, e.Bot)
	// A site that only waits for its own rules is free to serve another's.
	c.Exec(`UPDATE sites SET not_before = NULL WHERE site = $1 AND waiting = $2 AND lease IS NULL`, e.URL.Site, WaitRules)
	c.wake(e.URL.Site)
}

// endErrand takes an errand off its site's list.
func (c frontierConn) endErrand(e *Errand) {
	c.Exec(`DELETE FROM errands WHERE purpose = $1 AND subject = $2`, e.Purpose, e.Subject)
}

// siteAwaiting returns the site whose rules an errand reads elsewhere, if it does.
func siteAwaiting(e *Errand) (name site.Site, found bool) {
	if e == nil || e.Purpose == ForProof {
		return "", false
	}
	root, err := site.ParseURL(e.Subject)
	return root.Site, err == nil && root.Site != e.URL.Site
}

// askErrand is sendErrand for one that a person waits for.
func (c frontierConn) askErrand(e *Errand) {
	c.sendErrand(e)
	c.Exec(`UPDATE errands SET asked = TRUE WHERE purpose = $1 AND subject = $2`, e.Purpose, e.Subject)
	c.reconsider(e.URL.Site)
}

// RobotsErrandFor starts a reading of an origin's robots.txt.
func RobotsErrandFor(root site.URL) *Errand {
	return &Errand{Purpose: ForRobots, Subject: string(root.Origin()), URL: root.At("/robots.txt")}
}
