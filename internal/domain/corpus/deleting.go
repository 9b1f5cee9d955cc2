package corpus

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Deletes reports whether an exclusion that is added now deletes its pages after a grace. That needs proof: anyone
// can use the form or write a list, so those only hide. A takedown's case says when its pages are deleted.
func Deletes(e exclusion.Exclusion, terms *policy.Policy) bool {
	isProven := e.Source == exclusion.FromOwner || e.Source == exclusion.FromDNS || e.Source == exclusion.FromStaff
	return isProven && Hides(e, terms.Crawl) && e.Uses.Overlaps(terms.Bot.UseSet())
}

// GraceEnds returns when the pages of an exclusion that is added now are deleted. No later setting moves that date.
func GraceEnds(now time.Time, crawl policy.Crawl) time.Time {
	return now.Add(crawl.RemovalGrace.Std())
}

// KeepsURL reports whether a deleted page's URL stays known, so that lifting an exclusion queues it
// again. A site is crawled again from its home page. The URLs below a takedown may themselves say what had to go.
func KeepsURL(u site.URL, verdict exclusion.Verdict) bool {
	return u.Target == "/" || slices.ContainsFunc(verdict, func(e exclusion.Exclusion) bool {
		return e.Scope == site.ScopeURL || e.Scope == site.ScopePrefix && e.Source != exclusion.FromCase
	})
}

// Effect is what an owner's exclusion has done to stored pages so far.
type Effect struct {
	Hides bool
	// DeleteAt is zero when no deletion is to come.
	DeleteAt        time.Time
	Stored, Deleted int
	// Erasing counts pages that have left the tables but not yet the files. Deleted does not.
	Erasing int
}

// IsDeleting reports whether pages are due to go, or have gone and are not erased yet.
func (e Effect) IsDeleting(now time.Time) bool {
	isDue := e.Hides && !e.DeleteAt.IsZero() && !e.DeleteAt.After(now)
	return e.Erasing > 0 || isDue && e.Stored > 0
}
