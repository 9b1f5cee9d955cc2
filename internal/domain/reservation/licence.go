package reservation

import (
	"cmp"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// maxLicences is how many are fetched of those that a robots.txt, or a page, names for one reader.
const maxLicences = 4

// licence is an RSL document. It is nil if that is not valid.
type licence struct {
	// terms is by the site that the content's URL names, which is empty for a path.
	terms  map[site.Site][]robots.Term
	sites  []site.Site
	maxAge time.Duration
}

// refusingTerm returns the term by which the licence refuses one of the uses, or nil.
// What it refuses for other sites holds here too unless it speaks of this one: that may be a mirror, or have moved.
func (l *licence) refusingTerm(uses usage.Set, u site.URL) *robots.Term {
	for use := range uses.Each {
		term := robots.Deciding(nil, l.terms[""], use, u.Target)
		if u.Site != "" {
			term = robots.Deciding(term, l.terms[u.Site], use, u.Target)
		}
		for i := 0; term == nil && i < len(l.sites); i++ {
			if other := robots.Deciding(nil, l.terms[l.sites[i]], use, u.Target); other != nil && other.Refused.Overlaps(use) {
				term = other
			}
		}
		if term != nil && term.Refused.Overlaps(use) {
			return term
		}
	}
	return nil
}

// refusalWithin is for a licence inside a page. One that names another site has travelled with a syndicated copy.
func (l *licence) refusalWithin(uses usage.Set, u site.URL) *robots.Term {
	for _, name := range l.sites {
		i := slices.IndexFunc(l.terms[name], func(term robots.Term) bool { return term.Refused.Overlaps(uses) })
		if name != u.Site && i >= 0 {
			return &l.terms[name][i]
		}
	}
	return l.refusingTerm(uses, u)
}

func (l *licence) clauses(uses usage.Set) (clauses []robots.Clause) {
	if l == nil {
		return robots.ClausesOf([]robots.Term{{Statement: usage.Refusal(usage.Mining), Pattern: robots.NewPattern("/")}}, "", 0, uses)
	}
	for name, terms := range l.terms {
		for _, clause := range robots.ClausesOf(terms, "", 0, uses) {
			clause.Pattern = string(name) + clause.Pattern
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

// namedByRobots appends the licences that robots.txt names for a reader.
func (f *Files) namedByRobots(r Reader, named []robots.Licence) []robots.Licence {
	f.robots.Licences(r.names(), func(next robots.Licence) bool {
		named = withLicence(named, next)
		return len(named) <= maxLicences
	})
	return named
}

// withLicence adds one that is new. The first that is too many loses its URL, and so is never held.
func withLicence(named []robots.Licence, next robots.Licence) []robots.Licence {
	if len(named) > maxLicences || slices.ContainsFunc(named, func(known robots.Licence) bool { return known.URL == next.URL }) {
		return named
	}
	if len(named) == maxLicences {
		next.URL = ""
	}
	return append(named, next)
}

func (f *Files) neededOf(r Reader, named []robots.Licence) (needs []Wanted) {
	for _, n := range named {
		if n.URL != "" && (r.Mines() || anyRefuses(f.licences[n.URL].clauses(r.Uses))) {
			needs = append(needs, Wanted{Kind: Licence, URL: n.URL})
		}
	}
	return needs
}

func (f *Files) checkLicences(r Reader, u site.URL, named []robots.Licence) Verdict {
	for _, n := range named {
		held := f.licences[n.URL]
		if held == nil {
			continue
		}
		if term := held.refusingTerm(r.Uses, u); term != nil {
			return Verdict{Signal: ByRSL, File: Wanted{Kind: Licence, URL: n.URL}, Line: term.Line}
		}
	}
	return Verdict{}
}

// unlicensed refuses mining where a licence is named and no valid copy is held, as RSL demands.
func (f *Files) unlicensed(r Reader, named []robots.Licence, namedIn Wanted) (unread Verdict) {
	if !r.Mines() {
		return Verdict{}
	}
	for _, n := range named {
		held, isHeld := f.licences[n.URL]
		verdict := Verdict{Signal: ByRSL, File: namedIn, Line: n.Line}
		switch {
		case held != nil:
		case isHeld, n.URL == "":
			return verdict
		default:
			verdict.Unread = Wanted{Kind: Licence, URL: n.URL}
			unread = cmp.Or(unread, verdict)
		}
	}
	return unread
}

// Life returns how long a copy may be relied on: the usual time, or a licence's max-age if that is less.
func (f *Files) Life(w Wanted, usual time.Duration) time.Duration {
	held := f.licences[w.URL]
	if w.Kind != Licence || held == nil {
		return usual
	}
	return min(usual, held.maxAge)
}
