package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Refusals has for each use the time since which it is refused, or zero.
type Refusals [len(usage.Uses)]time.Time

func (v Verdict) refusals() (refusals Refusals) {
	for i, use := range usage.Uses {
		for _, e := range v.For(usage.SetOf(use)) {
			refusals[i] = earliest(refusals[i], e.Since)
		}
	}
	return refusals
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Uses returns those that are refused.
func (r Refusals) Uses() usage.Set {
	refused := usage.Nothing
	for i, use := range usage.Uses {
		if !r[i].IsZero() {
			refused = refused.With(usage.SetOf(use))
		}
	}
	return refused
}

// Stop returns since when a bot has been stopped, or zero.
func (r Refusals) Stop(bot policy.Bot) (since time.Time) {
	for i, use := range usage.Uses {
		if slices.Contains(bot.Uses, use) {
			since = earliest(since, r[i])
		}
	}
	return since
}

// stopAll returns since when every bot has been stopped, or zero.
func (r Refusals) stopAll(terms *policy.Policy) (since time.Time) {
	for _, bot := range terms.Each() {
		stopped := r.Stop(bot.Bot)
		if stopped.IsZero() {
			return stopped
		}
		since = db.Latest(since, stopped)
	}
	return since
}

// cover returns since when all of the uses have been refused, or zero.
func (r Refusals) cover(uses usage.Set) (since time.Time) {
	if !r.Uses().Includes(uses) {
		return since
	}
	for i, use := range usage.Uses {
		if uses.Has(use) {
			since = db.Latest(since, r[i])
		}
	}
	return since
}

// Standing is what anyone may know about a site's exclusion.
type Standing struct {
	Subdomains bool
	// Held is true if a legal hold keeps the whole site's pages, so that no promise to delete them holds.
	Held     bool
	Since    time.Time // zero unless every bot is stopped at the whole site
	LiftedAt time.Time // when the last exclusion of the whole site was lifted
	Refusals Refusals  // of the whole site
}

// Standing says nothing of URL and prefix exclusions.
func (s *Store) Standing(ctx context.Context, name site.Site) (Standing, error) {
	c := s.read(ctx, "reading a site's standing")
	verdict := c.checkOneEveryUse(name.Home()).ofWholeSite()
	if len(verdict) == 0 {
		liftedAt := db.Value[time.Time](c, `SELECT max(at) FROM changes WHERE op = 'remove' AND site = $1 AND path = ''`, name)
		return Standing{LiftedAt: liftedAt}, c.Err
	}
	standing := Standing{Refusals: verdict.refusals(), Held: verdict.from(FromHold).Excluded()}
	standing.Since = standing.Refusals.stopAll(c.terms())
	standing.Subdomains = verdict.where(func(e Exclusion) bool { return e.Scope == site.ScopeDomain }).Refused() == verdict.Refused()
	return standing, c.Err
}

// public keeps what anyone may know of: exclusions of the whole site, and those
// of sections from the form, since anyone could have made them. The widest come first.
func (v Verdict) public() Verdict {
	known := v.where(func(e Exclusion) bool { return e.Path == "" || e.Source == FromForm })
	slices.SortFunc(known, func(a, b Exclusion) int { return cmp.Or(len(a.Path)-len(b.Path), a.Since.Compare(b.Since)) })
	return known
}

// SectionStanding is what anyone may know about a section's exclusion.
type SectionStanding struct {
	// OptOut is the widest of a section around it in which every bot is stopped, or else the widest in which all of Refusals hold. It may be zero.
	OptOut   Exclusion
	StopsAll bool
	// Refusals include those of the whole site.
	Refusals Refusals
}

// StandingOfSection says nothing of takedowns, or of what owners and staff have excluded below the site.
func (s *Store) StandingOfSection(ctx context.Context, rule site.Rule) (SectionStanding, error) {
	c := s.read(ctx, "reading a section's opt-out")
	known := c.checkOneEveryUse(rule.Start()).public()
	standing := SectionStanding{Refusals: known.refusals()}
	lastToRefuseMore := known.lastToRefuseMore()
	for i, e := range known {
		if e.Path == "" {
			continue
		}
		if standing.OptOut.Path == "" || i <= lastToRefuseMore {
			standing.OptOut = e
		}
		if !known[:i+1].refusals().stopAll(c.terms()).IsZero() {
			standing.OptOut, standing.StopsAll = e, true
			break
		}
	}
	return standing, c.Err
}

// OptOutAround returns what anyone may know to be refused at a site or a section, with the widest
// rule under all of which that holds. Without one it returns ErrNotFound.
func (s *Store) OptOutAround(ctx context.Context, asked site.Rule) (site.Rule, Refusals, error) {
	c := s.read(ctx, "reading an opt-out")
	known := c.checkOneEveryUse(asked.Start()).public()
	if asked.Path == "" {
		known = known.ofWholeSite()
	}
	if c.Err != nil || len(known) == 0 {
		return site.Rule{}, Refusals{}, cmp.Or(c.Err, ErrNotFound)
	}
	last := known.lastToRefuseMore()
	if known[last].Path == "" {
		return asked.Site.Rule(), known.ofWholeSite().refusals(), nil
	}
	return known[last].Rule, known[:last+1].refusals(), nil
}

// lastToRefuseMore finds the exclusion after which the others add no use.
func (v Verdict) lastToRefuseMore() (last int) {
	for last < len(v)-1 && v[:last+1].Refused() != v.Refused() {
		last++
	}
	return last
}
