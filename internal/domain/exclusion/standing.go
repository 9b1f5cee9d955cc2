package exclusion

import (
	"cmp"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Public keeps what anyone may know of: exclusions of the whole site, and those
// of sections from the form, since anyone could have made them. The widest come first.
func (v Verdict) Public() Verdict {
	known := v.Where(func(e Exclusion) bool { return e.Path == "" || e.Source == FromForm })
	slices.SortFunc(known, func(a, b Exclusion) int { return cmp.Or(len(a.Path)-len(b.Path), a.Since.Compare(b.Since)) })
	return known
}

// Standing is what anyone may know about a site's exclusion. It is the same whoever has excluded the site,
// but for an opt-out record, which anyone can read in DNS.
type Standing struct {
	Subdomains  bool
	Domain      site.Site   // set where the site is excluded as a subdomain of this
	Since       time.Time   // zero unless every bot is stopped at the whole site
	LiftedAt    time.Time   // when the last exclusion of the whole site was lifted
	RefusedUses RefusedUses // of the whole site
	Records     Verdict     // the exclusions that follow an opt-out record
	// HidesPages and DeleteAt say what an opt-out does to stored pages here. Only a record, or an older opt-out, has a date.
	HidesPages      bool
	DeleteAt        time.Time
	DeletesByRecord bool
}

// Standing is for the verdict on a site's home page. It says nothing of pages and sections.
func (v Verdict) Standing(terms *policy.Policy) Standing {
	whole := v.OfWholeSite()
	domains := whole.Where(func(e Exclusion) bool { return e.Scope == site.ScopeDomain })
	refused := whole.RefusedUses()
	return Standing{
		RefusedUses: refused,
		Records:     whole.From(FromDNS),
		Since:       refused.StopAll(terms),
		Subdomains:  domains.Refused() == whole.Refused(),
	}
}

// DomainAbove returns the highest domain above a site that is excluded with its subdomains, if any.
func (v Verdict) DomainAbove(name site.Site) (highest site.Site) {
	for _, e := range v {
		if e.Scope == site.ScopeDomain && len(e.Site) < len(cmp.Or(highest, name)) {
			highest = e.Site
		}
	}
	return highest
}

// MaxSectionsShown is the most sections that one look-up lists.
const MaxSectionsShown = 20

// Sections lists the opt-outs from the form that lie within a site or a section.
type Sections struct {
	Shown []Section
	More  bool
}

// Section is all that the form has refused at one path.
type Section struct {
	site.Rule
	Uses  usage.Set
	Since time.Time
}

// SectionsOf takes opt-outs in the order of their paths, and then of their times.
func SectionsOf(optOuts []Exclusion) Sections {
	var all []Section
	for _, e := range optOuts {
		if len(all) == 0 || all[len(all)-1].Path != e.Path {
			all = append(all, Section{Rule: e.Rule, Uses: e.Uses})
		}
		last := &all[len(all)-1]
		last.Uses, last.Since = last.Uses.With(e.Uses), e.Since
	}
	return Sections{Shown: all[:min(len(all), MaxSectionsShown)], More: len(all) > MaxSectionsShown}
}

// SectionStanding is what anyone may know about a section's exclusion.
type SectionStanding struct {
	// OptOut is the widest of a section around it in which every bot is stopped, or else the widest in which all of RefusedUses hold. It may be zero.
	OptOut   Exclusion
	StopsAll bool
	// RefusedUses include those of the whole site.
	RefusedUses RefusedUses
}

// SectionStanding says nothing of takedowns, or of what owners and staff have excluded below the site.
func (v Verdict) SectionStanding(terms *policy.Policy) SectionStanding {
	known := v.Public()
	standing := SectionStanding{RefusedUses: known.RefusedUses()}
	lastToRefuseMore := known.lastToRefuseMore()
	for i, e := range known {
		if e.Path == "" {
			continue
		}
		if standing.OptOut.Path == "" || i <= lastToRefuseMore {
			standing.OptOut = e
		}
		if !known[:i+1].RefusedUses().StopAll(terms).IsZero() {
			standing.OptOut, standing.StopsAll = e, true
			break
		}
	}
	return standing
}

// OptOutAround returns the exclusions that anyone may know of at a site or a section,
// with the widest rule under all of which they hold.
func (v Verdict) OptOutAround(asked site.Rule) (widest site.Rule, holding Verdict, found bool) {
	known := v.Public()
	if asked.Path == "" {
		known = known.OfWholeSite()
	}
	if len(known) == 0 {
		return widest, nil, false
	}
	last := known.lastToRefuseMore()
	if known[last].Path == "" {
		return asked.Site.Rule(), known.OfWholeSite(), true
	}
	return known[last].Rule, known[:last+1], true
}

// ToLift returns what a request to lift an address names, of what anyone may know: the sections around it, and those within.
// The whole site needs its owner's proof, so it is named for a section only if there is nothing else.
// No request lifts what a record refuses.
func (v Verdict) ToLift(asked site.Rule, within Sections) (rules []site.Rule) {
	for _, e := range v.Public() {
		if e.Path != "" && asked.Path != "" {
			rules = append(rules, e.Rule)
		}
	}
	for _, section := range within.Shown {
		rules = append(rules, section.Rule)
	}
	besidesRecords := v.OfWholeSite().Where(func(e Exclusion) bool { return e.Source != FromDNS })
	if besidesRecords.Excluded() && (asked.Path == "" || len(rules) == 0) {
		return slices.Insert(rules, 0, asked.Site.Rule())
	}
	return rules
}

// lastToRefuseMore finds the exclusion after which the others add no use.
func (v Verdict) lastToRefuseMore() (last int) {
	for last < len(v)-1 && v[:last+1].Refused() != v.Refused() {
		last++
	}
	return last
}

// RefusedSince gives the whole site's time, or else the section's. It says nothing of takedowns.
func (v Verdict) RefusedSince(uses usage.Set) time.Time {
	return cmp.Or(v.OfWholeSite().RefusedUses().cover(uses), v.Public().RefusedUses().cover(uses))
}
