package crawl

import (
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// redirect queues a target as a URL of its own, so that it meets every check
// and its own site's pace.
func (v *visit) redirect(step *store.Step, target site.URL) store.Outcome {
	entry := step.Entry
	// A site that insists on a session gets its way, since the plain address would only redirect again.
	if plain := v.plain(target); plain != entry.URL && entry.FoundAs != store.AsRedirect {
		target = plain
	}
	if !v.Policy.Crawl.IsTrap(target) {
		entry.LeadsTo = target
	}
	if !v.mayRedirect(entry.URL, target, entry.Hops) {
		return store.Unfollowed
	}
	place := entry.Link
	place.Seeded, place.FoundOn, place.FoundAs = false, entry.ID, store.AsRedirect
	place.Hops++
	v.find(&step.Found, target, place)
	return store.Redirected
}

// refreshOf returns where a page sends a browser at once, or the zero URL. A header that does so later adds a link.
func refreshOf(page site.URL, document *extract.Page, header http.Header) site.URL {
	base, written := baseOf(page, document), document.Redirect
	if target, atOnce := extract.Refresh(header.Get("Refresh")); target != "" && atOnce {
		base, written = page, target
	} else if later, err := page.Resolve(target); target != "" && err == nil {
		document.Links = append(document.Links, later.String())
	}
	target, err := base.Resolve(written)
	if err != nil || written == "" || target == page {
		return site.URL{}
	}
	return target
}

func (v *visit) mayRedirect(from, target site.URL, hops int) bool {
	isGate := policy.IsLogin(target) || policy.IsBotCheck(target)
	return hops < v.Policy.Crawl.MaxRedirects && (!isGate || isRespelling(from, target))
}

// isRespelling is true of a redirect that only changes the scheme, the "www." or a final slash.
func isRespelling(from, to site.URL) bool {
	return from.Site == to.Site && strings.TrimSuffix(from.Target, "/") == strings.TrimSuffix(to.Target, "/")
}

// location reports false for a redirect that names no web address.
func (a answer) location() (site.URL, bool) {
	written := a.Header.Get("Location")
	target, err := a.log.URL.Resolve(written)
	return target, err == nil && written != ""
}

func (v *visit) redirectTarget(a answer, hops int) (site.URL, bool) {
	target, ok := a.location()
	return target, ok && v.mayRedirect(a.log.URL, target, hops)
}
