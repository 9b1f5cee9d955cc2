package exclusion

import (
	"cmp"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// A site's owner must not be able to tell that there is a legal hold, or a takedown in confidence. So
// they cannot tell the operator's sources apart: staff, imports, takedowns and holds are all "staff".
//   - A page or section that the operator has excluded looks like one that was never seen.
//   - A whole site shows as excluded, since the silence in its log says so anyway. Nothing is
//     said of its stored pages, which some of those sources delete and others keep.

// OpenSources are those that an owner is told by name.
var OpenSources = []Source{FromForm, FromOwner, FromDNS}

// IsOperators is true of an exclusion that came from none of OpenSources.
func (e Exclusion) IsOperators() bool { return !slices.Contains(OpenSources, e.Source) }

// IsConfidential is true of what others have had removed from a site.
func (e Exclusion) IsConfidential() bool { return e.IsOperators() && e.Path != "" }

// SeenByOwner keeps the exclusions that the site's owner may know of, as they are told of them.
func (v Verdict) SeenByOwner() Verdict {
	return v.Where(func(e Exclusion) bool { return !e.IsConfidential() }).AsToldToOwner()
}

// AsToldToOwner ascribes the operator's exclusions to staff, and leaves out those that add nothing to an earlier one.
func (v Verdict) AsToldToOwner() (told Verdict) {
	operators := v.Where(Exclusion.IsOperators)
	slices.SortFunc(operators, func(a, b Exclusion) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Uses, b.Uses), cmp.Compare(a.String(), b.String()))
	})
	for _, e := range operators {
		earlier := told.Where(func(other Exclusion) bool { return other.Rule == e.Rule })
		if !earlier.Refused().Includes(e.Uses) {
			told = append(told, Exclusion{Rule: e.Rule, Source: FromStaff, Uses: e.Uses, Since: e.Since})
		}
	}
	return append(told, v.Where(func(e Exclusion) bool { return !e.IsOperators() })...)
}

// HistoryToldToOwner takes every change to some of the operator's exclusions, oldest first.
// It keeps those that changed what a rule refuses, and ascribes them to staff.
func HistoryToldToOwner(changes []Change) (told []Change) {
	inForce := map[site.Rule]Verdict{}
	for _, change := range changes {
		before := inForce[change.Rule].Refused()
		inForce[change.Rule] = inForce[change.Rule].after(change)
		after := inForce[change.Rule].Refused()
		if after == before {
			continue
		}
		if change.Op == OpRemove {
			change.Uses = before.Without(after)
		}
		change.Source = FromStaff
		told = append(told, change)
	}
	return told
}

// after applies a change to the exclusions of its rule.
func (v Verdict) after(change Change) Verdict {
	if change.Op == OpAdd {
		return append(v, change.Exclusion)
	}
	for i, e := range v {
		if e.Source == change.Source {
			v[i].Uses = e.Uses.Without(change.Uses)
		}
	}
	return v.Where(func(e Exclusion) bool { return e.Uses != usage.Nothing })
}
