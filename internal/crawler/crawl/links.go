package crawl

import (
	"hash/maphash"
	"math"
	"net/http"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

const (
	maxSitemapsPerRobots = 200
	// Of the links that a page has and that are not followed, only so many are looked at.
	maxSkippedLooks = 500
	maxSeenPerVisit = 10_000
)

func (c *siteCrawl) seededOnly() bool { return c.policy.Crawl.Scope == policy.ScopeSeeds }

func (c *siteCrawl) maxDepth(link frontier.Link) int {
	return min(link.MaxDepth, c.policy.Crawl.MaxDepth)
}

func (c *siteCrawl) newDiscovery() frontier.Discovery {
	crawl := c.policy.Crawl
	return frontier.Discovery{
		SeededOnly:   c.seededOnly(),
		MaxPerSite:   crawl.MaxURLsPerSite,
		MaxPerDomain: crawl.MaxSitesPerDomain,
	}
}

// linkFrom returns the place in the crawl of something one link beyond parent.
func linkFrom(parent frontier.Entry, way frontier.Way) frontier.Link {
	return frontier.Link{
		Priority: parent.Priority, Depth: parent.Depth + 1, MaxDepth: parent.MaxDepth,
		SeedID: parent.SeedID, Within: parent.Within, FoundOn: parent.ID, FoundAs: way,
	}
}

// seenLinks holds the depth of the links found during a visit. Its keys are hashes, since a URL can be long.
type seenLinks map[uint64]int

var linkSeed = maphash.MakeSeed()

// note reports whether a link is news: not seen before, or only further from a seed.
func (s seenLinks) note(u site.URL, depth int) (isNews bool) {
	key := maphash.Comparable(linkSeed, u)
	if earlier, seen := s[key]; seen && earlier <= depth {
		return false
	}
	if len(s) < maxSeenPerVisit {
		s[key] = depth
	}
	return true
}

func (s seenLinks) forget(u site.URL) { delete(s, maphash.Comparable(linkSeed, u)) }

// find adds a URL to the discoveries, in the given place, unless a limit says no.
func (c *siteCrawl) find(found *frontier.Discovery, u site.URL, place frontier.Link) {
	place.URL = u
	if u.Site != c.visit.Site {
		place.Priority = 0
	}
	switch {
	case place.IsOutside():
		c.noteSkipped(found, place, frontier.Outside)
	case place.Depth > c.maxDepth(place):
		c.noteSkipped(found, place, frontier.TooDeep)
	case c.policy.Crawl.IsTrap(u):
		c.noteSkipped(found, place, frontier.Trap)
	case c.seen.note(u, place.Depth):
		found.Links = append(found.Links, place)
	}
}

// noteSkipped remembers why a link within the site was not followed, so that it can be explained.
func (c *siteCrawl) noteSkipped(found *frontier.Discovery, link frontier.Link, reason frontier.Outcome) {
	if link.URL.Site == c.visit.Site && len(found.Skipped) < store.LinksPerStep && c.seen.note(link.URL, math.MaxInt) {
		found.Skipped = append(found.Skipped, frontier.SkippedLink{URL: link.URL, Reason: reason, FoundOn: link.FoundOn})
	}
}

// linkSource is a file's links on their way into a discovery.
type linkSource struct {
	*siteCrawl
	found *frontier.Discovery
	quota linkQuota
	base  site.URL
	// sessions is what the file's own links show to be idle, besides what is known of the site.
	sessions string
}

func (s *linkSource) resolve(link string) (site.URL, bool) {
	u, ok := s.quota.resolve(s.base, link)
	if u.Site == s.visit.Site && s.sessions != "" {
		u = u.Plain(s.sessions)
	}
	return s.plain(u), ok
}

func (s *linkSource) follow(links []string, place frontier.Link) {
	if place.Depth > s.maxDepth(place) {
		s.skipAll(links, place, frontier.TooDeep)
		return
	}
	for _, link := range links {
		if u, ok := s.resolve(link); ok {
			s.find(s.found, u, place)
		}
	}
}

func (s *linkSource) skipAll(links []string, place frontier.Link, reason frontier.Outcome) {
	for _, link := range links[:min(len(links), maxSkippedLooks)] {
		if u, ok := s.resolve(link); ok {
			place.URL = u
			s.noteSkipped(s.found, place, reason)
		}
	}
}

// findSitemaps treats those in robots.txt as links from the page being fetched,
// so that they keep to its seed's depth.
func (c *siteCrawl) findSitemaps(found *frontier.Discovery, page frontier.Entry) {
	rules := c.visit.Rules
	sitemaps := rules.File.Sitemaps
	place := linkFrom(page, frontier.AsSitemap)
	place.Listing = true
	source := linkSource{siteCrawl: c, found: found, quota: quotaFor(0), base: rules.Root}
	source.follow(sitemaps[:min(len(sitemaps), maxSitemapsPerRobots)], place)
}

// canonicalOf returns the canonical URL that a page or its header names, unless that is its own.
func (c *siteCrawl) canonicalOf(page site.URL, document *extract.Page, header http.Header) site.URL {
	base, written := document.BaseFrom(page), document.Canonical
	if written == "" {
		base, written = page, extract.CanonicalIn(header.Values("Link"))
	}
	canonical, err := base.Resolve(written)
	if err != nil || written == "" || canonical == page {
		return site.URL{}
	}
	plain := c.plain(canonical)
	if plain == page || c.policy.Crawl.IsTrap(canonical) {
		return site.URL{}
	}
	return plain
}

// findLinked queues a page's links and returns its canonical URL, if that is
// another one on the same site.
func (c *siteCrawl) findLinked(step *store.Step, a *answer, noFollow bool) site.URL {
	page, document := *step.Entry, a.document
	canonical := c.canonicalOf(page.URL, document, a.Header)
	step.Entry.LeadsTo = canonical
	if canonical.Site != page.URL.Site {
		canonical = site.URL{}
	}
	place := linkFrom(page, frontier.AsLink)
	source := linkSource{
		siteCrawl: c,
		found:     &step.Found,
		quota:     quotaFor(len(a.Body)),
		base:      document.BaseFrom(page.URL),
		sessions:  a.links.sessions(page.URL),
	}
	if noFollow {
		source.skipAll(slices.Concat(document.Links, document.NoFollowLinks), place, frontier.NoFollow)
		return canonical
	}
	if canonical != (site.URL{}) {
		c.find(&step.Found, canonical, place)
	}
	source.follow(document.Links, place)
	place.Listing = true
	source.follow(document.Feeds, place)
	source.skipAll(document.NoFollowLinks, place, frontier.NoFollow)
	return canonical
}

const (
	freeLinkBytes        = 256 << 10
	linkBytesPerFileByte = 4
	maxLinkBytesPerPage  = 2 << 20
	// A listing's further addresses must also be in proportion to its compressed size.
	freeListingBytes     = 4 << 20
	linkBytesPerSentByte = 32
)

// linkQuota keeps what a file adds to the queue in proportion to its size. A
// short link under a long base is a long address.
type linkQuota struct{ bytes, used int }

func quotaFor(fileBytes int) linkQuota {
	return linkQuota{bytes: min(freeLinkBytes+linkBytesPerFileByte*fileBytes, maxLinkBytesPerPage)}
}

// earn makes room for one more entry of a listing.
func (q *linkQuota) earn(entryBytes, sentSoFar int) {
	q.bytes = min(q.bytes+linkBytesPerFileByte*entryBytes, freeListingBytes+linkBytesPerSentByte*sentSoFar)
}

// resolve reports false for a link that is no address, and while there is no room left.
func (q *linkQuota) resolve(base site.URL, link string) (u site.URL, ok bool) {
	if q.used >= q.bytes {
		return u, false
	}
	u, err := base.Resolve(link)
	q.used += len(u.Host) + len(u.Target)
	return u, err == nil
}
