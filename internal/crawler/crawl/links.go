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
)

const (
	maxSitemapsPerRobots = 200
	// Of the links that a page has and that are not followed, only so many are looked at.
	maxSkippedLooks = 500
	maxSeenPerVisit = 10_000
)

func (v *visit) seededOnly() bool { return v.Policy.Crawl.Scope == policy.ScopeSeeds }

func (v *visit) maxDepth(link store.Link) int { return min(link.MaxDepth, v.Policy.Crawl.MaxDepth) }

func (v *visit) newDiscovery() store.Discovery {
	crawl := v.Policy.Crawl
	return store.Discovery{SeededOnly: v.seededOnly(), MaxPerSite: crawl.MaxURLsPerSite, MaxPerDomain: crawl.MaxSitesPerDomain}
}

// linkFrom returns the place in the crawl of something one link beyond parent.
func linkFrom(parent store.Entry, way store.Way) store.Link {
	return store.Link{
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
func (v *visit) find(found *store.Discovery, u site.URL, place store.Link) {
	if place.URL = u; u.Site != v.lease.Site {
		place.Priority = 0
	}
	switch {
	case place.IsOutside():
		v.skip(found, place, store.Outside)
	case place.Depth > v.maxDepth(place):
		v.skip(found, place, store.TooDeep)
	case v.Policy.Crawl.IsTrap(u):
		v.skip(found, place, store.Trap)
	case v.seen.note(u, place.Depth):
		found.Links = append(found.Links, place)
	}
}

// skip remembers why a link within the site was not followed, so that it can be explained.
func (v *visit) skip(found *store.Discovery, link store.Link, reason store.Outcome) {
	if link.URL.Site == v.lease.Site && len(found.Skipped) < store.LinksPerStep && v.seen.note(link.URL, math.MaxInt) {
		found.Skipped = append(found.Skipped, store.SkippedLink{URL: link.URL, Reason: reason, FoundOn: link.FoundOn})
	}
}

// linkSource is a file's links on their way into a discovery.
type linkSource struct {
	*visit
	found *store.Discovery
	room  linkRoom
	base  site.URL
	// sessions is what the file's own links show to be idle, besides what is known of the site.
	sessions string
}

func (s *linkSource) resolve(link string) (site.URL, bool) {
	u, ok := s.room.resolve(s.base, link)
	if u.Site == s.lease.Site && s.sessions != "" {
		u = u.Plain(s.sessions)
	}
	return s.plain(u), ok
}

func (s *linkSource) follow(links []string, place store.Link) {
	if place.Depth > s.maxDepth(place) {
		s.pass(links, place, store.TooDeep)
		return
	}
	for _, link := range links {
		if u, ok := s.resolve(link); ok {
			s.find(s.found, u, place)
		}
	}
}

func (s *linkSource) pass(links []string, place store.Link, reason store.Outcome) {
	for _, link := range links[:min(len(links), maxSkippedLooks)] {
		if u, ok := s.resolve(link); ok {
			place.URL = u
			s.skip(s.found, place, reason)
		}
	}
}

// findSitemaps treats those in robots.txt as links from the page being fetched,
// so that they keep to its seed's depth.
func (v *visit) findSitemaps(found *store.Discovery, page store.Entry) {
	place, sitemaps := linkFrom(page, store.AsSitemap), v.rules.file.Sitemaps
	place.Listing = true
	source := linkSource{visit: v, found: found, room: roomForLinks(0), base: v.rules.Root}
	source.follow(sitemaps[:min(len(sitemaps), maxSitemapsPerRobots)], place)
}

func baseOf(page site.URL, document *extract.Page) site.URL {
	base, err := page.Resolve(document.Base)
	if err != nil {
		return page
	}
	return base
}

// canonicalOf returns the canonical URL that a page or its header names, unless that is its own.
func (v *visit) canonicalOf(page site.URL, document *extract.Page, header http.Header) site.URL {
	base, written := baseOf(page, document), document.Canonical
	if written == "" {
		base, written = page, extract.CanonicalIn(header.Values("Link"))
	}
	canonical, err := base.Resolve(written)
	if err != nil || written == "" || canonical == page || v.plain(canonical) == page || v.Policy.Crawl.IsTrap(canonical) {
		return site.URL{}
	}
	return v.plain(canonical)
}

// findLinked queues a page's links and returns its canonical URL, if that is
// another one on the same site.
func (v *visit) findLinked(step *store.Step, document *extract.Page, a answer, noFollow bool) site.URL {
	page := *step.Entry
	canonical := v.canonicalOf(page.URL, document, a.Header)
	step.Entry.LeadsTo = canonical
	if canonical.Site != page.URL.Site {
		canonical = site.URL{}
	}
	place := linkFrom(page, store.AsLink)
	source := linkSource{visit: v, found: &step.Found, room: roomForLinks(len(a.body)), base: baseOf(page.URL, document)}
	source.sessions = a.outline.sessions(page.URL)
	if noFollow {
		source.pass(slices.Concat(document.Links, document.NoFollowLinks), place, store.NoFollow)
		return canonical
	}
	if canonical != (site.URL{}) {
		v.find(&step.Found, canonical, place)
	}
	source.follow(document.Links, place)
	place.Listing = true
	source.follow(document.Feeds, place)
	source.pass(document.NoFollowLinks, place, store.NoFollow)
	return canonical
}
