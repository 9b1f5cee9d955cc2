package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// RefusalReason is why the proxy did not send a request, as its header Doorstep-Refusal says.
type RefusalReason string

// The reasons that a site's history shows.
const (
	RefusedExcluded     RefusalReason = "excluded"
	RefusedRobots       RefusalReason = "robots"
	RefusedPace         RefusalReason = "pace"
	RefusedPaused       RefusalReason = "paused"
	RefusedNotPublic    RefusalReason = "not_public"
	RefusedUnconfigured RefusalReason = "unconfigured"
)

// MaxRefusalsKept is for each site, since a crawler may repeat itself without end.
const MaxRefusalsKept = 200

// ProxyRefusal is a request that never reached its site. At is the last of its Times.
type ProxyRefusal struct {
	At     time.Time
	URL    site.URL
	Bot    string
	Reason RefusalReason
	Times  int
}

// LogRefusal adds one to a site's history, for a bot with some uses.
func (s *Store) LogRefusal(ctx context.Context, r ProxyRefusal, uses usage.Set) error {
	return s.write(ctx, "logging a refusal", db.CrawlStep, func(c *conn) error {
		c.frontier().ensureSite(r.URL.Site)
		c.frontier().lockSites(r.URL.Site) // or two repeats would each add a row
		private := r.Reason == RefusedExcluded && !c.ownerMayKnowWhy(r.URL, uses)
		repeats := c.Exec(`UPDATE proxy_refusals SET at = $2, times = times + 1 WHERE site = $1 AND url = $3 AND bot = $4 AND reason = $5 AND private = $6`,
			r.URL.Site, c.Now, r.URL.String(), r.Bot, r.Reason, private)
		if repeats > 0 {
			return nil
		}
		c.Exec(`INSERT INTO proxy_refusals (site, at, url, bot, reason, private, times) VALUES ($1, $2, $3, $4, $5, $6, 1)`,
			r.URL.Site, c.Now, r.URL.String(), r.Bot, r.Reason, private)
		c.Exec(`DELETE FROM proxy_refusals WHERE id IN (SELECT id FROM proxy_refusals WHERE site = $1 ORDER BY at DESC, id DESC LIMIT 100 OFFSET $2)`,
			r.URL.Site, MaxRefusalsKept)
		return nil
	})
}

func (c *conn) ownerMayKnowWhy(u site.URL, uses usage.Set) bool {
	if slices.ContainsFunc(c.checkOneEveryUse(u).For(uses), Exclusion.SeenByOwner) {
		return true
	}
	return slices.ContainsFunc(c.removals(u.Site, MaxPathsListed), func(removal Removal) bool {
		return removal.LiftedAt.IsZero() && slices.ContainsFunc(removal.Rules, func(rule site.Rule) bool { return rule.Covers(u) })
	})
}

// ProxyRefusals returns a site's latest refusals, newest first.
func (s *Store) ProxyRefusals(ctx context.Context, name site.Site, limit int) ([]ProxyRefusal, error) {
	c := s.readInBulk(ctx, "listing a site's refusals")
	refusals := c.proxyRefusals(name, true, limit)
	return refusals, c.Err
}

// OwnersProxyRefusals leaves out those that would tell of a takedown.
func (s *Store) OwnersProxyRefusals(ctx context.Context, name site.Site, limit int) ([]ProxyRefusal, error) {
	c := s.readInBulk(ctx, "listing a site's refusals")
	refusals := c.proxyRefusals(name, false, limit)
	return refusals, c.Err
}

func (c *conn) proxyRefusals(name site.Site, withPrivate bool, limit int) []ProxyRefusal {
	return db.List(c, func(r *ProxyRefusal) db.Fields { return db.Fields{&r.At, &r.URL, &r.Bot, &r.Reason, &r.Times} },
		`SELECT at, url, bot, reason, times FROM proxy_refusals WHERE site = $1 AND ($2 OR NOT private) ORDER BY at DESC, id DESC LIMIT $3`, name, withPrivate, limit)
}
