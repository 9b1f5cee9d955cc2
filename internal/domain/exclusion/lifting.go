package exclusion

import (
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Who may lift an exclusion:
//   - An administrator may lift any of Sources. A hold's exclusion ends only with the hold, and a record's with the record.
//   - An administrator may also lift an entry of a followed list, which no reading then brings back.
//   - A reviewer lifts only by deciding a case: its own takedown, or the SourcesOnRequest of a request to lift.
//   - A proven owner may lift what the form or an owner has excluded at their site.
//   - Whoever made an opt-out may undo it for UndoTime, unless someone else has asked for it too.

// OwnersSources are those of the exclusions that a site's owner may lift.
var OwnersSources = []Source{FromForm, FromOwner}

// SourcesOnRequest are those that an approved request lifts from a rule. A folder may
// be a tenant's, whose proof is worth nothing against the word of the host's owner.
func SourcesOnRequest(rule site.Rule) []Source {
	if proof.InFolder(rule) {
		return []Source{FromForm}
	}
	return OwnersSources
}

// OwnerMayLift decides for a site that the proof covers.
func OwnerMayLift(p *proof.Proof, subject site.Site, e Exclusion) bool {
	if e.Site != subject || !slices.Contains(OwnersSources, e.Source) {
		return false
	}
	return e.Scope != site.ScopeDomain || p.CoversSubdomainsOf(subject)
}

// Lift asks that a rule stop refusing some uses, as far as it comes from some sources.
type Lift struct {
	Rule    site.Rule
	Uses    usage.Set
	Sources []Source
	// Exactly keeps to the exclusions that refuse just these uses, as one line of a list does.
	Exactly bool
}

// Chooses reports whether the lift applies to one of its rule's exclusions.
func (l Lift) Chooses(e Exclusion) bool {
	switch {
	case !e.Source.IsAmong(l.Sources):
		return false
	case l.Exactly:
		return e.Uses == l.Uses
	case e.Source == FromCase:
		return l.EndsTakedowns()
	}
	return e.Uses.Overlaps(l.Uses)
}

// EndsTakedowns is false of a lift of some uses, since a takedown is lifted whole or not at all.
func (l Lift) EndsTakedowns() bool {
	return l.Uses == usage.Everything && slices.Contains(l.Sources, FromCase)
}

// UndoTime is how long the request that made an opt-out may undo it.
const UndoTime = 15 * time.Minute

// ErrCannotUndo means that the time is over, or that someone else wants the opt-out too.
var ErrCannotUndo = errors.New("the opt-out can no longer be undone")

// MakesUndoPointless reports whether other exclusions refuse as much of the whole site as an opt-out of it does.
// A section's opt-out is always worth undoing, since it would outlast them. So would any opt-out outlast a record.
func (v Verdict) MakesUndoPointless(optOut Exclusion) bool {
	others := v.OfWholeSite().Where(func(e Exclusion) bool { return !e.IsSameAs(optOut) && e.Source != FromDNS })
	return optOut.Path == "" && others.Refused().Includes(optOut.Uses)
}
