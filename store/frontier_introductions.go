package store

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Each new site costs look-ups, so one site's links bring in only so many at once, and then one at a time.
const (
	newSitesAtOnce = 100
	newSiteGap     = 50 * time.Millisecond
)

// introducer adds the new sites that one site's links lead to.
type introducer struct {
	frontierConn
	site         site.Site
	maxPerDomain int
	// fullDomain saves counting again for the next of many subdomains.
	fullDomain site.Site
}

func (i *introducer) introduce(name site.Site) {
	if name.Domain() == i.fullDomain || i.Exists(`SELECT 1 FROM sites WHERE site = $1`, name) {
		return
	}
	if i.isDomainFull(name, i.maxPerDomain) {
		i.fullDomain = name.Domain()
		return
	}
	firstTurn := db.Value[time.Time](i, `UPDATE sites SET introduced_until = {greatest}(coalesce(introduced_until, 0), $2) + $3
		WHERE site = $1 RETURNING introduced_until`, i.site, i.Now.Add(-newSitesAtOnce*newSiteGap), newSiteGap)
	i.Exec(`INSERT INTO sites (site, reversed, not_before, waiting) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		name, name.Reversed(), db.Latest(firstTurn, i.Now), WaitPace)
}

// isDomainFull does not count seeded sites, and always leaves room for the registered domain itself.
func (c frontierConn) isDomainFull(name site.Site, most int) bool {
	domain := name.Domain()
	if most == 0 || name == domain {
		return false
	}
	return c.Exists(`SELECT 1 FROM sites WHERE reversed > $1 AND reversed < $2 AND NOT seeded LIMIT 1 OFFSET $3`,
		domain.Reversed(), db.AfterPrefix(domain.Reversed()), most-1)
}
