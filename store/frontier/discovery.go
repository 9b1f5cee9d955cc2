package frontier

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Discovery is links to queue, with the policy's bounds.
type Discovery struct {
	Links []Link
	// Skipped is saved only with a Step.
	Skipped    []SkippedLink
	SeededOnly bool
	MaxPerSite int
	// MaxPerDomain bounds the sites under one registered domain that links may add, unless it is 0.
	MaxPerDomain int
}

// Discover queues links for the holder of a lease, a few at a time.
func (s *Store) Discover(ctx context.Context, lease Lease, found Discovery) error {
	batch := db.Batch[Link]{Op: "queueing links", Items: found.Links, Stride: 32}
	batch.Do = func(c *db.Conn, some []Link) (int, error) {
		c.NeedRoom()
		part := found
		part.Links = some
		LockSites(c, part.Sites(lease)...)
		if !holds(c, lease) {
			return 0, ErrLeaseLost
		}
		return 0, Discover(c, lease.Site, part)
	}
	_, err := batch.Run(ctx, s.db)
	return err
}

// Sites returns those whose rows the discovery may change.
func (d Discovery) Sites(lease Lease) []site.Site {
	names := []site.Site{lease.Site}
	for _, link := range d.Links {
		if !slices.Contains(names, link.URL.Site) {
			names = append(names, link.URL.Site)
		}
	}
	return names
}

// sortLinks drops repeated links and those whose verdict bars them, and groups the rest by site.
func sortLinks(c *db.Conn, links []Link, bars func(exclusion.Verdict) bool) (bySite map[site.Site][]Link, barred []site.URL, err error) {
	urls := make([]site.URL, len(links))
	for i, link := range links {
		urls[i] = link.URL
	}
	verdicts, err := exclusions.CrawlersVerdicts(c, urls)
	if err != nil {
		return nil, nil, err
	}
	bySite = map[site.Site][]Link{}
	seen := make(map[site.URL]bool, len(links))
	for i, u := range urls {
		if bars(verdicts[i]) {
			barred = append(barred, u)
		} else if !seen[u] {
			seen[u] = true
			bySite[u.Site] = append(bySite[u.Site], links[i])
		}
	}
	return bySite, barred, nil
}

// Discover queues a few links that a site has led to.
func Discover(c *db.Conn, own site.Site, found Discovery) error {
	if len(found.Links) == 0 {
		return nil
	}
	// A link into an excluded section is queued and then set aside, so that lifting the section brings it back.
	bySite, _, err := sortLinks(c, found.Links, exclusion.Verdict.LeavesNoTrace)
	if err != nil {
		return err
	}
	linker := introducer{Conn: c, site: own, maxPerDomain: found.MaxPerDomain}
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		if name != own && !found.SeededOnly {
			linker.introduce(name)
		}
		var seeded bool
		var discovered int
		isKnown := c.Get(db.Fields{&seeded, &discovered}, `SELECT seeded, discovered FROM sites WHERE site = $1`, name)
		if !isKnown || found.SeededOnly && !seeded {
			continue
		}
		added := enqueue(c, bySite[name], found.MaxPerSite-discovered)
		if added > 0 {
			countDiscovered(c, name, added)
		}
		if added > 0 && name != own {
			Wake(c, name)
		}
	}
	return c.Err
}

// A URL only names an older one as where it was found, since SQLite gives the latest ID out again once its row is deleted.
const (
	awaitsFirstFetch = `urls.outcome IN ('queued', 'too_deep', 'outside', 'unseeded')`
	foundAgain       = `ON CONFLICT (site, url) DO UPDATE SET depth = excluded.depth, max_depth = excluded.max_depth, seed = excluded.seed,
			hops = excluded.hops, listing = urls.listing OR excluded.listing, etag = NULL, modified = NULL,
			found_as = excluded.found_as, found_on = CASE WHEN excluded.found_on < urls.id THEN excluded.found_on END,
			due_at = CASE WHEN ` + awaitsFirstFetch + ` THEN excluded.due_at ELSE urls.due_at END,
			outcome = CASE WHEN ` + awaitsFirstFetch + ` THEN 'queued' ELSE urls.outcome END
		WHERE urls.outcome IN ('too_deep', 'outside', 'unseeded')
			OR urls.depth > excluded.depth AND (urls.outcome = 'queued' OR urls.seed <> excluded.seed)`
)

// enqueue adds at most room of one site's links. One that is waiting already
// moves up if it has now been found nearer to a seed. One that was out of reach
// comes back, and a page that is nearer to another seed is next read in full for it.
func enqueue(c *db.Conn, links []Link, room int) (added int) {
	for len(links) > 0 && added < room {
		rows := make([]db.Fields, min(len(links), room-added))
		for i := range rows {
			rows[i] = links[i].row()
		}
		links = links[len(rows):]
		added += c.Insert(insertURLs, rows, foundAgain)
	}
	return added
}

func countDiscovered(c *db.Conn, name site.Site, more int) {
	c.Exec(`UPDATE sites SET discovered = {greatest}(discovered + $2, 0) WHERE site = $1`, name, more)
}

// Each new site costs look-ups, so one site's links bring in only so many at once, and then one at a time.
const (
	newSitesAtOnce = 100
	newSiteGap     = 50 * time.Millisecond
)

// introducer adds the new sites that one site's links lead to.
type introducer struct {
	*db.Conn
	site         site.Site
	maxPerDomain int
	// fullDomain saves counting again for the next of many subdomains.
	fullDomain site.Site
}

func (i *introducer) introduce(name site.Site) {
	if name.Domain() == i.fullDomain || i.Exists(`SELECT 1 FROM sites WHERE site = $1`, name) {
		return
	}
	if isDomainFull(i.Conn, name, i.maxPerDomain) {
		i.fullDomain = name.Domain()
		return
	}
	firstTurn := db.Value[time.Time](i.Conn, `UPDATE sites SET introduced_until = {greatest}(coalesce(introduced_until, 0), $2) + $3
		WHERE site = $1 RETURNING introduced_until`, i.site, i.Now.Add(-newSitesAtOnce*newSiteGap), newSiteGap)
	i.Exec(`INSERT INTO sites (site, reversed, not_before, waiting) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		name, name.Reversed(), dates.Latest(firstTurn, i.Now), WaitPace)
}

// isDomainFull does not count seeded sites, and always leaves room for the registered domain itself.
func isDomainFull(c *db.Conn, name site.Site, most int) bool {
	domain := name.Domain()
	if most == 0 || name == domain {
		return false
	}
	return c.Exists(`SELECT 1 FROM sites WHERE reversed > $1 AND reversed < $2 AND NOT seeded LIMIT 1 OFFSET $3`,
		domain.Reversed(), db.AfterPrefix(domain.Reversed()), most-1)
}

// IsFull reports whether links add no further URL at a site, and no such site under its domain.
func IsFull(c *db.Conn, name site.Site, crawl policy.Crawl) (siteIsFull, domainIsFull bool, err error) {
	var discovered int
	isKnown := c.Get(db.Fields{&discovered}, `SELECT discovered FROM sites WHERE site = $1`, name)
	domainIsFull = !isKnown && isDomainFull(c, name, crawl.MaxSitesPerDomain)
	return discovered >= crawl.MaxURLsPerSite, domainIsFull, c.Err
}
