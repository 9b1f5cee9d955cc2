package exclusion

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Op says whether an exclusion came or went.
type Op string

// The operations in the record of changes.
const (
	OpAdd    Op = "add"
	OpRemove Op = "remove"
)

// Change is one entry in the append-only record. Since is when it happened.
type Change struct {
	feed.Position
	Op Op
	Exclusion
	// Effective is false when another exclusion had, or keeps, the rule in force for any use.
	Effective bool
	// besides is what those others refuse. It means nothing where Effective is set.
	Besides usage.Set
}

func newChange(op Op, e Exclusion, besides usage.Set) Change {
	return Change{Op: op, Exclusion: e, Effective: besides == usage.Nothing, Besides: besides}
}

// Concerns reports whether a reader with some uses must be told of the change. An addition may
// repeat a rule: when it refuses more of them, or is a takedown or a hold, which speak of stored copies too.
func (e Change) Concerns(reader usage.Set) bool {
	affected := e.Uses.Among(reader)
	switch {
	case affected == usage.Nothing:
		return false
	case e.Effective:
		return true
	case e.Op == OpRemove:
		return !e.Besides.Overlaps(reader)
	}
	return e.Source == FromCase || e.Source == FromHold || !e.Besides.Includes(affected)
}

// RefusedBefore is what the rule refused just before the change.
func (e Change) RefusedBefore() usage.Set {
	refused := e.Besides
	if e.Effective {
		refused = usage.Nothing
	}
	if e.Op == OpRemove {
		return refused.With(e.Uses)
	}
	return refused
}

// CountWider counts the additions that make a rule refuse more than it did.
func CountWider(added []Change) (count int) {
	for _, change := range added {
		if !change.RefusedBefore().Includes(change.Uses) {
			count++
		}
	}
	return count
}

// InForce holds the exclusions of some rules, while changes to them are worked out.
type InForce map[site.Rule]Verdict

// Add returns a change for each wanted exclusion that is not needless. The store numbers them.
func (f InForce) Add(wanted []Exclusion, now time.Time) (added []Change) {
	for _, e := range wanted {
		if slices.ContainsFunc(f[e.Rule].From(e.Source), e.repeats) {
			continue
		}
		e.Since = dates.Earliest(e.Since, now)
		added = append(added, newChange(OpAdd, e, f[e.Rule].Refused()))
		f[e.Rule] = append(f[e.Rule], e)
	}
	return added
}

// repeats reports whether an earlier exclusion of its rule and source makes this one needless.
// A narrower opt-out may be someone else's, and must outlast the undoing of a wider one.
func (e Exclusion) repeats(earlier Exclusion) bool {
	if e.Source == FromForm {
		return earlier.Uses == e.Uses
	}
	return earlier.Uses.Includes(e.Uses)
}

// Remove takes uses out of a rule's chosen exclusions. It returns those as they were, and a change for each.
func (f InForce) Remove(rule site.Rule, uses usage.Set, isChosen func(Exclusion) bool) (before []Exclusion, removed []Change) {
	for i, e := range f[rule] {
		if !isChosen(e) || !e.Uses.Overlaps(uses) {
			continue
		}
		f[rule][i].Uses = e.Uses.Without(uses)
		gone := Exclusion{Rule: rule, Source: e.Source, Uses: e.Uses.Among(uses)}
		before = append(before, e)
		removed = append(removed, newChange(OpRemove, gone, f[rule].Refused()))
	}
	delete(f, rule) // in case it is named twice
	return before, removed
}
