package crawl

import (
	"net/http"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// noteRedirect records where a URL leads, whether or not that will be followed.
func (c *siteCrawl) noteRedirect(entry *frontier.Entry, a *answer, target site.URL) {
	// A site that insists on a session gets its way, since the plain address would only redirect again.
	plain := c.plain(target)
	if plain != entry.URL && entry.FoundAs != frontier.AsRedirect {
		target = plain
	}
	a.redirect = target
	if !c.policy.Crawl.IsTrap(target) {
		entry.LeadsTo = target
	}
}

// queueRedirect makes the target a URL of its own, so that it meets every check and its own site's pace.
func (c *siteCrawl) queueRedirect(step *store.Step, target site.URL) {
	place := step.Entry.Link
	place.Seeded, place.FoundOn, place.FoundAs = false, step.Entry.ID, frontier.AsRedirect
	place.Hops++
	c.find(&step.Found, target, place)
}

// refreshOf returns where a page sends a browser at once, or the zero URL. A header that does so later adds a link.
func refreshOf(page site.URL, document *extract.Page, header http.Header) site.URL {
	base, written := document.BaseFrom(page), document.Redirect
	inHeader, atOnce := extract.Refresh(header.Get("Refresh"))
	switch {
	case inHeader == "":
	case atOnce:
		base, written = page, inHeader
	default:
		if later, err := page.Resolve(inHeader); err == nil {
			document.Links = append(document.Links, later.String())
		}
	}
	target, err := base.Resolve(written)
	if err != nil || written == "" || target == page {
		return site.URL{}
	}
	return target
}

// isNewSession is true of a URL that redirects to itself with other parameters than last time.
func isNewSession(before, after frontier.Entry) bool {
	return redirectsToItself(before) && redirectsToItself(after) && before.LeadsTo.Target != after.LeadsTo.Target
}

func redirectsToItself(e frontier.Entry) bool {
	if e.Outcome != frontier.Redirected || e.LeadsTo.Site != e.URL.Site {
		return false
	}
	return parseWritten(e.LeadsTo.Target).path == e.URL.Path()
}
