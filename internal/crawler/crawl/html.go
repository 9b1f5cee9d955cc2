package crawl

import (
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

func (v *visit) readHTML(step *store.Step, a *answer) store.Outcome {
	entry, crawl := step.Entry, v.Policy.Crawl
	document := a.document
	directives := v.headerDirectives(a.Header, document.Directives)
	page := v.pageOf(entry.URL, document, directives, *a)
	refresh := refreshOf(entry.URL, document, a.Header)
	entry.Digest = page.TextKey[:]
	a.outline = outlineOf(entry.URL, document.Links)
	page.Canonical = v.findLinked(step, document, *a, directives.NoFollow)
	refusal := v.refusal(step, directives, page.Usage)
	if refresh != (site.URL{}) && !directives.NoFollow {
		return v.redirect(step, refresh)
	}
	if a.outline != nil && !directives.NoFollow {
		entry.Shape = a.outline.shape(document, entry.Digest)
	}
	switch {
	case refusal != "":
		return refusal
	case len(a.body) == 0 && entry.Outcome == store.Kept: // as it was last time
		return store.Unreadable
	case len(crawl.Topics) > 0 && !document.Mentions(crawl.Topics):
		return store.OffTopic
	case crawl.Keep != policy.KeepText && !directives.NoArchive:
		page.Response, page.Truncated = a.archived(), a.truncated
	}
	step.Page = page
	return store.Kept
}

func (v *visit) pageOf(u site.URL, document *extract.Page, directives extract.Directives, a answer) *store.Page {
	page := &store.Page{
		URL: u, Title: document.Title, Description: document.Description, Language: document.Language,
		Author: document.Author, PublishedAt: document.Published, SnippetText: document.SnippetText,
		Usage:     headerUsage(a.Header, v.rules.usage(v.names, u)).WithTDM(document.TDMReservation, document.TDMPolicy),
		NoArchive: directives.NoArchive, NoSnippet: directives.NoSnippet, MaxSnippet: directives.MaxSnippet,
		FetchedAt: a.log.At, ExpiresAt: directives.UnavailableAfter,
	}
	if page.Language == "" {
		page.Language = headerLanguage(a.Header)
	}
	page.Usage = withNoAI(directives, page.Usage)
	page.OverridesTDMRep = headerUsage(a.Header, usage.Preferences{}).WithTDM(document.TDMReservation, "").Mining == usage.Yes
	page.SetText(document.Text)
	return page
}

func withNoAI(directives extract.Directives, stated usage.Preferences) usage.Preferences {
	if !directives.NoAI {
		return stated
	}
	return stated.Merge(usage.Preferences{AIUse: usage.No, TrainAI: usage.No})
}

// refusal returns why the publisher does not want a page kept, if it does not, and notes that in the step.
// An archive outlasts a bare noindex, which is about search, but nothing that speaks of keeping.
func (v *visit) refusal(step *store.Step, directives extract.Directives, preferences usage.Preferences) (why store.Outcome) {
	expires := directives.UnavailableAfter
	hasExpired := !expires.IsZero() && !expires.After(v.store.Now())
	refusesUse := directives.NoAI && !v.Policy.Crawl.KeepNoAI || preferences.RefusesAny(v.Policy.Bot.Uses)
	switch {
	case directives.NoIndex, hasExpired:
		why, step.Entry.Detail = store.NoIndex, directives.Refusing
	case refusesUse:
		why, step.Entry.Detail = store.UseRefused, refusedUses(directives, preferences, v.Policy)
	default:
		return ""
	}
	step.Archive = step.Archive && !hasExpired && !refusesUse && !directives.NoArchive
	return why
}

func refusedUses(directives extract.Directives, preferences usage.Preferences, p policy.Policy) string {
	if directives.NoAI && !p.Crawl.KeepNoAI {
		return "noai"
	}
	var refused []string
	for _, use := range p.Bot.Uses {
		if preferences.RefusesAny([]usage.Use{use}) {
			refused = append(refused, string(use))
		}
	}
	return strings.Join(refused, ", ")
}
