package crawl

import (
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

// find adds a URL to the step's discoveries, in the given place, unless a limit says no.
func (v *visit) find(step *store.Step, u site.URL, place store.Link) {
	if u.Site != v.lease.Site {
		place.Priority = 0
	}
	if depth, seen := v.seen[u]; seen && depth <= place.Depth {
		return
	}
	if place.Depth > v.maxDepth(place) || v.Policy.Crawl.IsTrap(u) {
		return
	}
	if len(v.seen) < maxSeenPerVisit {
		v.seen[u] = place.Depth
	}
	place.URL = u
	step.Found.Links = append(step.Found.Links, place)
}

func (v *visit) findAll(step *store.Step, base site.URL, links []string, place store.Link) {
	if place.Depth > v.maxDepth(place) {
		return
	}
	for _, link := range links {
		if u, err := base.Resolve(link); err == nil {
			v.find(step, u, place)
		}
	}
}

// findSitemaps treats those in robots.txt as links from the page being fetched,
// so that they keep to its seed's depth.
func (v *visit) findSitemaps(step *store.Step, page store.Link) {
	place, sitemaps := linkFrom(page), v.rules.file.Sitemaps
	place.Listing = true
	v.findAll(step, v.rules.Root, sitemaps[:min(len(sitemaps), maxSitemapsPerRobots)], place)
}

// findLinked queues a page's links and returns its canonical URL, if that is
// another one on the same site.
func (v *visit) findLinked(step *store.Step, document *extract.Page, noFollow bool) site.URL {
	page := step.Entry.Link
	base, err := page.URL.Resolve(document.Base)
	if err != nil {
		base = page.URL
	}
	canonical, err := base.Resolve(document.Canonical)
	if err != nil || document.Canonical == "" || canonical.Site != page.URL.Site || canonical == page.URL || v.Policy.Crawl.IsTrap(canonical) {
		canonical = site.URL{}
	}
	if noFollow {
		return canonical
	}
	place := linkFrom(page)
	if canonical != (site.URL{}) {
		v.find(step, canonical, place)
	}
	v.findAll(step, base, document.Links, place)
	place.Listing = true
	v.findAll(step, base, document.Feeds, place)
	return canonical
}

// findListed gives a site's own entries the depth of the listing itself.
// Nested indexes are bounded like redirects.
func (v *visit) findListed(step *store.Step, listing extract.Listing) {
	parent := step.Entry.Link
	// One that turned up as a page costs depth, or a chain of them would never end.
	announced := parent.Listing || parent.IsStart()
	add := func(addresses []string, isListing bool) {
		for _, address := range addresses {
			u, err := parent.URL.Resolve(address)
			if err != nil {
				continue
			}
			place := linkFrom(parent)
			if u.Site == parent.URL.Site && announced {
				place.Depth = parent.Depth
			}
			if place.Listing = isListing; isListing {
				place.Hops = parent.Hops + 1
			}
			v.find(step, u, place)
		}
	}
	add(listing.Pages, false)
	if parent.Hops < v.Policy.Crawl.MaxRedirects {
		add(listing.Sitemaps, true)
	}
}

// redirect queues the target as a URL of its own, so that it meets every check
// and its own site's pace.
func (v *visit) redirect(step *store.Step, a answer) store.Outcome {
	place := step.Entry.Link
	target, followable := v.redirectTarget(a, place.Hops)
	if !followable {
		return store.Unfollowed
	}
	place.Seeded = false
	place.Hops++
	v.find(step, target, place)
	return store.Redirected
}

func (v *visit) redirectTarget(a answer, hops int) (site.URL, bool) {
	location := a.Header.Get("Location")
	target, err := a.log.URL.Resolve(location)
	return target, err == nil && location != "" && hops < v.Policy.Crawl.MaxRedirects && !policy.IsLogin(target)
}
