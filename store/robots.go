package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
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

// Judge returns a page's preferences under its origin's present rules, and why it may not be kept, if it may not.
// It is given only the page's URL and what it has stated of its use.
type Judge func(Page) (usage.Preferences, Outcome)

// ApplyRules brings an origin's URLs in line with its robots.txt and tdmrep.json: refused
// pages leave the store, others take on new preferences, and URLs that are no longer
// disallowed are queued again.
func (s *Store) ApplyRules(ctx context.Context, root site.URL, judge Judge) error {
	// A large robots.txt is slow to match, so that is not done inside a transaction.
	refusals, preferences := map[int64]Outcome{}, map[int64]usage.Preferences{}
	concerns := func(row urlRow) bool {
		if row.url.Origin() != root.Origin() || ctx.Err() != nil || !row.stored && row.outcome != Disallowed {
			return false
		}
		stated, refusal := judge(Page{URL: row.url, Usage: row.usage, OverridesTDMRep: row.overridesTDMRep})
		switch {
		case !row.stored:
			return refusal != Disallowed
		case row.outcome == Disallowed && refusal == "": // an archive has kept it
		case refusal == "" && stated == row.usage:
			return false
		}
		refusals[row.id], preferences[row.id] = refusal, stated
		return true
	}
	return s.walkSite(ctx, "applying a site's rules", root.Site, concerns, func(c *conn, row urlRow) {
		switch {
		case !row.stored, row.outcome == Disallowed && refusals[row.id] == "":
			c.frontier().requeue(row.id)
			c.frontier().wake(root.Site)
		case refusals[row.id] != "" && c.dropPage(row, refusals[row.id], refusals[row.id] == Disallowed && c.terms().Crawl.Archives()):
			c.frontier().dropValidators(row.id, refusals[row.id])
		default:
			c.addPreferences(row.id, preferences[row.id])
		}
	})
}
