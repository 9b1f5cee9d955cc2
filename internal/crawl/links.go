package crawl

import (
	"hash/maphash"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	maxSitemapsPerRobots = 200
	maxSeenPerVisit      = 10_000
)

func (v *visit) seededOnly() bool { return v.Policy.Crawl.Scope == policy.ScopeSeeds }

func (v *visit) maxDepth(link store.Link) int { return min(link.MaxDepth, v.Policy.Crawl.MaxDepth) }

// linkFrom returns the place in the crawl of something one link beyond parent.
func linkFrom(parent store.Link) store.Link {
	return store.Link{Priority: parent.Priority, Depth: parent.Depth + 1, MaxDepth: parent.MaxDepth}
}

// seenLinks holds the depth of the links found during a visit. Its keys are hashes, since a URL can be long.
type seenLinks map[uint64]int

var linkSeed = maphash.MakeSeed()

// find adds a URL to the discoveries, in the given place, unless a limit says no.
func (v *visit) find(found *store.Discovery, u site.URL, place store.Link) {
	if u.Site != v.lease.Site {
		place.Priority = 0
	}
	key := maphash.Comparable(linkSeed, u)
	if depth, seen := v.seen[key]; seen && depth <= place.Depth {
		return
	}
	if place.Depth > v.maxDepth(place) || v.Policy.Crawl.IsTrap(u) {
		return
	}
	if len(v.seen) < maxSeenPerVisit {
		v.seen[key] = place.Depth
	}
	place.URL = u
	found.Links = append(found.Links, place)
}

func (v *visit) findAll(found *store.Discovery, room *linkRoom, base site.URL, links []string, place store.Link) {
	if place.Depth > v.maxDepth(place) {
		return
	}
	for _, link := range links {
		if u, ok := room.resolve(base, link); ok {
			v.find(found, u, place)
		}
	}
}

// findSitemaps treats those in robots.txt as links from the page being fetched,
// so that they keep to its seed's depth.
func (v *visit) findSitemaps(found *store.Discovery, page store.Link) {
	place, sitemaps := linkFrom(page), v.rules.file.Sitemaps
	place.Listing = true
	room := roomForLinks(0)
	v.findAll(found, &room, v.rules.Root, sitemaps[:min(len(sitemaps), maxSitemapsPerRobots)], place)
}

// findLinked queues a page's links and returns its canonical URL, if that is
// another one on the same site.
func (v *visit) findLinked(step *store.Step, document *extract.Page, pageBytes int, noFollow bool) site.URL {
	page := step.Entry.Link
	base, err := page.URL.Resolve(document.Base)
	if err != nil {
		base = page.URL
	}
	canonical, err := base.Resolve(document.Canonical)
	if err != nil || document.Canonical == "" || canonical == page.URL || v.Policy.Crawl.IsTrap(canonical) {
		canonical = site.URL{}
	}
	step.Entry.LeadsTo = canonical
	if canonical.Site != page.URL.Site {
		canonical = site.URL{}
	}
	if noFollow {
		return canonical
	}
	place, room := linkFrom(page), roomForLinks(pageBytes)
	if canonical != (site.URL{}) {
		v.find(&step.Found, canonical, place)
	}
	v.findAll(&step.Found, &room, base, document.Links, place)
	place.Listing = true
	v.findAll(&step.Found, &room, base, document.Feeds, place)
	return canonical
}

// redirect queues the target as a URL of its own, so that it meets every check
// and its own site's pace.
func (v *visit) redirect(step *store.Step, a answer) store.Outcome {
	place := step.Entry.Link
	target, followable := v.redirectTarget(a, place.Hops)
	if !followable {
		return store.Unfollowed
	}
	if !v.Policy.Crawl.IsTrap(target) {
		step.Entry.LeadsTo = target
	}
	place.Seeded = false
	place.Hops++
	v.find(&step.Found, target, place)
	return store.Redirected
}

func (v *visit) redirectTarget(a answer, hops int) (site.URL, bool) {
	location := a.Header.Get("Location")
	target, err := a.log.URL.Resolve(location)
	return target, err == nil && location != "" && hops < v.Policy.Crawl.MaxRedirects && !policy.IsLogin(target)
}
