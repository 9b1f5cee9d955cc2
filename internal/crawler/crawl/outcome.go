package crawl

import (
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// The functions in this file say which outcome a queued URL has. They change nothing.
// The commit may still overrule them, with Excluded or Duplicate, and so may spotRepeat, with Repeated.

// outcomeWithoutRequest returns "" for a URL that is worth asking for.
func (c *siteCrawl) outcomeWithoutRequest(entry store.Entry) store.Outcome {
	outOfReach := entry.OutOfReach(c.policy.Crawl.MaxDepth)
	switch {
	case entry.URL.Site != c.visit.Site:
		return store.NotPublic // the suffix list has changed under it
	case outOfReach != "":
		return outOfReach
	case entry.URL.Target == visit.RobotsPath:
		return store.OtherFile
	}
	return ""
}

// outcomeAfterFailure keeps what an earlier answer has shown.
func outcomeAfterFailure(before store.Outcome) store.Outcome {
	if before == store.Queued || before == "" {
		return store.Failed
	}
	return before
}

// outcomeAfterRefusal keeps what an earlier answer has shown, unless the page has plainly been withdrawn.
func outcomeAfterRefusal(before store.Outcome, isWithdrawn bool) store.Outcome {
	if isWithdrawn || before == store.Queued || before == store.Failed {
		return store.Refused
	}
	return before
}

// outcomeOf judges an answer that is no failure, refusal or confirmation. A page must have been through readHTML.
func (c *siteCrawl) outcomeOf(before store.Entry, a *answer) store.Outcome {
	switch {
	case a.Status >= 400:
		return store.Gone
	case a.redirect != (site.URL{}) && c.visit.MayRedirect(before.URL, a.redirect, before.Hops):
		return store.Redirected
	case a.redirect != (site.URL{}), a.Status >= 300:
		return store.Unfollowed
	case a.kind == listingFile:
		return store.Listed
	case a.kind == otherFile:
		return store.OtherFile
	case a.kind != htmlFile:
		return store.Unreadable
	case a.ban.outcome != "":
		return a.ban.outcome
	case len(a.Body) == 0 && before.Outcome == store.Kept:
		return store.Unreadable
	case len(c.policy.Crawl.Topics) > 0 && !a.document.Mentions(c.policy.Crawl.Topics):
		return store.OffTopic
	}
	return store.Kept
}

// ban is a publisher's word that a page must not be kept. The zero value is none.
type ban struct {
	outcome store.Outcome
	detail  string
	// An archive outlasts a bare noindex, which is about search, but nothing that speaks of keeping.
	coversArchive bool
}

func (c *siteCrawl) banOf(directives extract.Directives, stated usage.Preferences) ban {
	expires := directives.UnavailableAfter
	hasExpired := !expires.IsZero() && !expires.After(c.store.Now())
	isNoAI := directives.NoAI && !c.policy.Crawl.KeepNoAI
	bansUse := isNoAI || stated.RefusesAny(c.policy.Bot.Uses)
	coversArchive := hasExpired || bansUse || directives.NoArchive
	switch {
	case directives.NoIndex, hasExpired:
		return ban{store.NoIndex, directives.Refusing, coversArchive}
	case isNoAI:
		return ban{store.UseRefused, "noai", coversArchive}
	case bansUse:
		return ban{store.UseRefused, bannedUses(stated, c.policy.Bot.Uses), coversArchive}
	}
	return ban{}
}

func bannedUses(stated usage.Preferences, uses []usage.Use) string {
	var banned []string
	for _, use := range uses {
		if stated.RefusesAny([]usage.Use{use}) {
			banned = append(banned, string(use))
		}
	}
	return strings.Join(banned, ", ")
}
