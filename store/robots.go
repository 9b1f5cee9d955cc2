package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The reasons for which a visitor's errand is refused.
var (
	ErrExcluded   = errors.New("the address is excluded")
	ErrDailyLimit = errors.New("the site's daily allowance is used up")
)

// With and without www, over http and https.
const maxOriginsRefreshed = 4

// RequestRobots asks the crawler to read again a robots.txt that it has read
// before, and the site's others with it.
func (s *Store) RequestRobots(ctx context.Context, root site.URL) error {
	return s.write(ctx, "asking for robots.txt", db.Urgent, func(c *conn) error {
		c.frontier().lockSites(root.Site)
		switch {
		case !c.Exists(`SELECT 1 FROM origins WHERE site = $1 AND origin = $2`, root.Site, root.Origin()):
			return ErrNotFound
		case c.checkOne(RobotsErrandFor(root).URL).Excluded():
			return ErrExcluded
		case c.Exists(`SELECT 1 FROM errands WHERE purpose = $1 AND subject = $2 AND asked`, ForRobots, root.Origin()):
			return nil
		case !nextFree(c.allowancesUsed(root.Site, ForRobots), policy.ErrandsPerDay).IsZero():
			return ErrDailyLimit
		}
		c.useAllowance(root.Site, ForRobots, allowance{})
		roots := db.Column[site.URL](c, `SELECT origin FROM origins WHERE site = $1
			ORDER BY origin <> $2, coalesce(read_at, 0) DESC LIMIT $3`, root.Site, root.Origin(), maxOriginsRefreshed)
		for _, held := range roots {
			if held.Site == root.Site {
				c.frontier().askErrand(RobotsErrandFor(held))
			}
		}
		return nil
	})
}

// ApplyRobots brings an origin's URLs in line with a changed robots.txt: pages
// for which refusal gives an outcome leave the store, and URLs that it no longer
// disallows are queued again.
func (s *Store) ApplyRobots(ctx context.Context, root site.URL, refusal func(site.URL) Outcome) error {
	// A large robots.txt is slow to match, so that is not done inside a transaction.
	refusals := map[int64]Outcome{}
	concerns := func(row urlRow) bool {
		if row.url.Origin() != root.Origin() || ctx.Err() != nil {
			return false
		}
		if !row.stored {
			return row.outcome == Disallowed && refusal(row.url) != Disallowed
		}
		if outcome := refusal(row.url); outcome != "" {
			refusals[row.id] = outcome
		}
		return refusals[row.id] != ""
	}
	return s.walkSite(ctx, "applying robots.txt", root.Site, concerns, func(c *conn, row urlRow) {
		if !row.stored {
			c.frontier().requeue(row.id)
			c.frontier().wake(root.Site)
		} else if c.deletePage(row) {
			c.frontier().dropValidators(row.id, refusals[row.id])
		}
	})
}
