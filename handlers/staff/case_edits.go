package staff

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// edits is what a case's form changes besides its state.
type edits struct {
	store.Amendment
	// changesAddresses is true if the preview that was shown no longer holds.
	changesAddresses bool
	// copies are those that were suggested and left ticked.
	copies []site.Rule
}

func (s *server) readEdits(x *exchange, k *store.Case) (e edits, err error) {
	e.Note = web.Text(&x.form, "note", false, store.MaxMessageLength)
	if e.Assignment, err = s.readAssignment(x); err != nil {
		return e, err
	}
	if k.Kind != store.Takedown || k.Closed() {
		return e, nil
	}
	if x.form.Values.Has("reason") {
		e.Reason = web.Choice(&x.form, "reason", store.Reasons)
	}
	targets := slices.Concat(x.editedTargets(k), x.restoredTargets(k), x.addedTargets())
	e.changesAddresses = !slices.EqualFunc(targets, k.Targets, func(t store.Target, rule site.Rule) bool { return t.Rule == rule })
	copies, err := s.Store.CopiesOf(x.ctx, k)
	if err != nil {
		return e, err
	}
	suggested, chosen, err := x.tickedCopies(copies)
	e.copies = suggested
	if e.changesAddresses || len(chosen) > 0 {
		e.Targets = append(append([]store.Target{}, targets...), chosen...)
	}
	return e, err
}

func (s *server) readAssignment(x *exchange) (store.Assignment, error) {
	assignment := store.Assignment{From: x.form.Values.Get("assigned"), To: x.form.Values.Get("assignee")}
	if !x.form.Values.Has("assignee") || assignment.From == assignment.To {
		return store.Assignment{}, nil
	}
	reviewers, err := s.reviewers(x)
	if err == nil && assignment.To != "" && !slices.Contains(reviewers, assignment.To) {
		err = store.ErrReassigned
	}
	return assignment, err
}

// editedTargets reads a row for each of the case's targets. A script may send scopes alone, or no rows.
func (x *exchange) editedTargets(k *store.Case) (targets []store.Target) {
	scopes, addresses := x.form.Values["scope"], x.form.Values["address"]
	if scopes != nil && len(scopes) != len(k.Targets) {
		x.conflict("problem_changed")
		return nil
	}
	for i, target := range k.Included() {
		scope, typed := target.Scope, console.AddressOf(target)
		if scopes != nil {
			scope, _ = site.ParseScope(scopes[i]) // anything else leaves the target out
		}
		if i < len(addresses) {
			typed = strings.TrimSpace(addresses[i])
		}
		if scope == "" || typed == "" {
			continue
		}
		edited, err := edit(target, scope, typed)
		if err != nil {
			x.form.RefuseAddress("addresses", typed, err)
		}
		targets = append(targets, edited)
	}
	return targets
}

// edit reads a new address as the takedown form would, unless a new scope was chosen with it.
func edit(target store.Target, scope site.Scope, typed string) (edited store.Target, err error) {
	edited = target
	if typed != console.AddressOf(target) {
		rule, err := intent.Removal(typed)
		if err != nil {
			return target, err
		}
		edited = store.TargetsOf([]site.Rule{rule})[0]
	}
	if scope != target.Scope {
		edited.Rule, err = edited.Site.RuleAt(scope, edited.Asked)
	}
	return edited, err
}

func (x *exchange) restoredTargets(k *store.Case) (targets []store.Target) {
	for _, target := range k.Addresses {
		if target.LeftOut && slices.Contains(x.form.Values["restore"], console.KeyOf(target.Rule)) {
			target.LeftOut = false
			targets = append(targets, target)
		}
	}
	return targets
}

func (x *exchange) addedTargets() []store.Target {
	if strings.TrimSpace(x.form.Values.Get("add")) == "" {
		return nil
	}
	return store.TargetsOf(web.Rules(&x.form, "add", intent.Removal))
}

// tickedCopies returns the suggestions that stand, and as targets each choice that differs from its suggestion.
func (x *exchange) tickedCopies(copies store.Copies) (suggested []site.Rule, chosen []store.Target, err error) {
	if !x.form.Values.Has(console.OfferedField) {
		return copies.Ticked(), nil, nil // a script takes the suggestions
	}
	offered, ticked := strings.Fields(x.form.Values.Get(console.OfferedField)), x.form.Values["copy"]
	for _, found := range copies.Found {
		key := console.KeyOf(found.Rule)
		isTicked := slices.Contains(ticked, key) || found.Certain && found.Ticked
		switch {
		case !slices.Contains(offered, key):
			if found.Ticked {
				return nil, nil, store.ErrCaseChanged // found since the page was shown
			}
		case isTicked != found.Ticked:
			chosen = append(chosen, store.Target{Rule: found.Rule, Asked: found.Path, LeftOut: !isTicked})
		case isTicked:
			suggested = append(suggested, found.Rule)
		}
	}
	return suggested, chosen, nil
}

// saveEdits returns the case's new revision, and takes what it has saved out of the form.
func (s *server) saveEdits(x *exchange, k *store.Case, e edits) (revision int, err error) {
	if revision, err = s.Store.Amend(x.ctx, k.ID, k.Revision, e.Amendment, x.actor()); err != nil {
		return 0, err
	}
	for _, saved := range []string{"row", "address", "scope", "restore", "add", "copy", console.OfferedField, "reason", "note", "assignee", "assigned"} {
		x.form.Values.Del(saved)
	}
	return revision, nil
}
