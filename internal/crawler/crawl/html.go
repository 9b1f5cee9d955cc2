package crawl

import (
	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// readHTML queues a page's links, and notes in the answer all that its outcome depends on.
func (c *siteCrawl) readHTML(step *store.Step, a *answer) {
	entry, document := step.Entry, a.document
	directives := c.headerDirectives(a.Header, document.Directives)
	a.page = c.pageOf(entry.URL, directives, a)
	refresh := refreshOf(entry.URL, document, a.Header)
	entry.Digest = a.page.TextKey[:]
	a.links = profileOf(entry.URL, document.Links)
	a.page.Canonical = c.findLinked(step, a, directives.NoFollow)
	a.ban = c.banOf(directives, a.page.Usage)
	a.ban.noteIn(step)
	switch {
	case directives.NoFollow:
	case refresh != (site.URL{}):
		c.noteRedirect(entry, a, refresh)
	case a.links != nil:
		entry.Shape = a.links.shape(document, entry.Digest)
	}
}

func (c *siteCrawl) pageOf(u site.URL, directives extract.Directives, a *answer) *corpus.Page {
	document := a.document
	stated := headerUsage(a.Header, c.visit.Rules.Usage(c.names, u))
	stated = stated.WithTDM(document.TDMReservation, document.TDMPolicy)
	statedByPage := headerUsage(a.Header, usage.Preferences{}).WithTDM(document.TDMReservation, "")
	page := &corpus.Page{
		URL:             u,
		Title:           document.Title,
		Description:     document.Description,
		Language:        document.Language,
		Author:          document.Author,
		PublishedAt:     document.Published,
		SnippetText:     document.SnippetText,
		Usage:           withNoAI(directives, stated),
		OverridesTDMRep: statedByPage.Mining == usage.Yes,
		NoArchive:       directives.NoArchive,
		NoSnippet:       directives.NoSnippet,
		MaxSnippet:      directives.MaxSnippet,
		FetchedAt:       a.Log.At,
		ExpiresAt:       directives.UnavailableAfter,
		Addressed:       addressedIn(a.Header).With(document.Addressed),
	}
	if page.Language == "" {
		page.Language = headerLanguage(a.Header)
	}
	page.SetText(document.Text)
	return page
}

func withNoAI(directives extract.Directives, stated usage.Preferences) usage.Preferences {
	if !directives.NoAI {
		return stated
	}
	return stated.Merge(usage.Preferences{AIUse: usage.No, TrainAI: usage.No})
}
