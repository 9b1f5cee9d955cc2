// Package frontier keeps the crawl's queue: which site and URL are next, who has leased a site, how long it
// rests, and the log of its requests. Of exclusions it knows only their verdicts, and of pages nothing.
package frontier

import (
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Store is safe for concurrent use.
type Store struct{ db db.Database }

// New is called by package store.
func New(database db.Database) *Store { return &Store{db: database} }

// Expired lists what has run out, given the time before which logs are not kept.
func Expired(now, cutoff time.Time) []db.Expiry {
	return []db.Expiry{
		db.ExpiredLog("fetches", cutoff),
		db.ExpiredRows("proxy_refusals", "id", `at < $1`, cutoff),
		db.ExpiredRows("addresses", "address", `free_at < $1`, now.Add(-time.Minute)),
	}
}

// EnsureSite gives a site its row.
func EnsureSite(c *db.Conn, name site.Site) {
	c.Exec(`INSERT INTO sites (site, reversed) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, name.Reversed())
}

// LockSites takes row locks in one order, so that two writers cannot deadlock.
func LockSites(c *db.Conn, names ...site.Site) {
	if c.Dialect.RowLocks {
		c.Exec(`SELECT 1 FROM sites WHERE site {texts $1} ORDER BY site {lock}`, db.Texts(names))
	}
}

// RulesBySite sorts rules under the known sites that they cover.
func RulesBySite(c *db.Conn, rules []site.Rule) (map[site.Site][]site.Rule, error) {
	known := db.Column[site.Site](c, `SELECT site FROM sites WHERE site {texts $1}`, db.SitesOf(rules))
	bySite := map[site.Site][]site.Rule{}
	for _, rule := range rules {
		var names []site.Site
		if rule.Scope == site.ScopeDomain {
			reversed := rule.Site.Reversed()
			names = db.Column[site.Site](c, `SELECT site FROM sites WHERE reversed >= $1 AND reversed < $2`, reversed, db.AfterPrefix(reversed))
		} else if slices.Contains(known, rule.Site) {
			names = []site.Site{rule.Site}
		}
		for _, name := range names {
			bySite[name] = append(bySite[name], rule)
		}
	}
	return bySite, c.Err
}

// Roots returns the schemes, hosts and ports among a site's URLs.
func Roots(c *db.Conn, name site.Site) ([]string, error) { return rootsIn(c, "url", "site", name) }

// RootsLedTo returns those among the site's URLs that others redirect to, or name as canonical.
func RootsLedTo(c *db.Conn, name site.Site) ([]string, error) {
	return rootsIn(c, "leads_to", "leads_to_site", name)
}

// rootsIn needs one look-up in the column's index for each root.
func rootsIn(c *db.Conn, column, siteColumn string, name site.Site) (roots []string, err error) {
	query := `SELECT ` + column + ` FROM urls WHERE ` + siteColumn + ` = $1 AND ` + column + ` > $2 ORDER BY ` + column + ` LIMIT 1`
	for after := ""; ; {
		var next string
		if !c.Get(db.Fields{&next}, query, name, after) {
			return roots, c.Err
		}
		scheme, rest, _ := strings.Cut(next, "://")
		authority, _, _ := strings.Cut(rest, "/")
		roots = append(roots, scheme+"://"+authority)
		after = db.AfterPrefix(scheme + "://" + authority + "/")
	}
}
