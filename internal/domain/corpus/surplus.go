package corpus

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// LeftToStaffSince returns since when an exclusion or a setting hides the page, so that staff may delete it, but no
// time before the change that is being looked at. It is zero under a legal hold, and under a takedown, which may yet be undone.
func (p *Page) LeftToStaffSince(facts Facts, changedAt time.Time) (since time.Time) {
	verdict := facts.Verdict.For(facts.Uses)
	switch {
	case verdict.From(exclusion.FromHold).Excluded(), verdict.From(exclusion.FromCase).Excluded():
		return time.Time{}
	case p.Shelved, p.Usage.RefusesAny(facts.Uses.List()):
		return changedAt
	case !HiddenBy(verdict):
		return time.Time{}
	}
	for _, e := range verdict.Where(func(e exclusion.Exclusion) bool { return e.Hides }) {
		since = dates.Earliest(since, e.Since)
	}
	return dates.Latest(since, changedAt)
}

// Surplus is what staff may delete, by site.
type Surplus []SiteSurplus

// SiteSurplus counts either hidden pages, or all that is left from earlier: versions,
// and any pages and whole responses that today's crawl.keep would not have kept.
type SiteSurplus struct {
	Site                       site.Site
	Pages, Versions, Responses int
	// Since is when the first of the hidden pages was hidden.
	Since time.Time
}

// Copies adds up the pages, versions and responses.
func (s SiteSurplus) Copies() int { return s.Pages + s.Versions + s.Responses }

// Without subtracts what is left. A crawl may have added to that.
func (s SiteSurplus) Without(left SiteSurplus) SiteSurplus {
	return SiteSurplus{Site: s.Site, Pages: max(s.Pages-left.Pages, 0), Versions: max(s.Versions-left.Versions, 0), Responses: max(s.Responses-left.Responses, 0)}
}

// Total adds up the sites.
func (s Surplus) Total() (total SiteSurplus) {
	for _, one := range s {
		total.Pages += one.Pages
		total.Versions += one.Versions
		total.Responses += one.Responses
		total.Since = dates.Earliest(total.Since, one.Since)
	}
	return total
}

// Digest changes with any site or count.
func (s Surplus) Digest() string {
	hash := sha256.New()
	for _, one := range s {
		fmt.Fprintln(hash, one.Site, one.Copies())
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
