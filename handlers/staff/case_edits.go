package staff

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// readEdits reads what a case's form changes besides its state.
func (s *server) readEdits(x *exchange, k *cases.Case) (cases.Amendment, error) {
	assignment, err := s.readAssignment(x)
	if err != nil {
		return cases.Amendment{}, err
	}
	edits := cases.Amendment{Assignment: assignment, Note: web.Text(&x.form, "note", false, cases.MaxMessageLength)}
	if k.Kind != cases.Takedown || k.Closed() {
		return edits, nil
	}
	if x.form.Values.Has("reason") {
		edits.Reason = web.Choice(&x.form, "reason", cases.Reasons)
	}
	// An empty list leaves every address out, where nil would change nothing.
	edits.Targets = append([]cases.Target{}, slices.Concat(x.editedTargets(k), x.restoredTargets(k), x.addedTargets())...)
	return edits, nil
}

func (s *server) readAssignment(x *exchange) (cases.Assignment, error) {
	assignment := cases.Assignment{From: x.form.Values.Get("assigned"), To: x.form.Values.Get("assignee")}
	if !x.form.Values.Has("assignee") || assignment.From == assignment.To {
		return cases.Assignment{}, nil
	}
	reviewers, err := s.reviewers(x)
	if err == nil && assignment.To != "" && !slices.Contains(reviewers, assignment.To) {
		err = cases.ErrReassigned
	}
	return assignment, err
}

// editedTargets reads a row for each of the case's targets. A script may send scopes alone, or no rows.
func (x *exchange) editedTargets(k *cases.Case) (targets []cases.Target) {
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
func edit(target cases.Target, scope site.Scope, typed string) (edited cases.Target, err error) {
	edited = target
	if typed != console.AddressOf(target) {
		rule, err := intent.Removal(typed)
		if err != nil {
			return target, err
		}
		edited = cases.TargetsOf([]site.Rule{rule})[0]
	}
	if scope != target.Scope {
		edited.Rule, err = edited.Site.RuleAt(scope, edited.Asked)
	}
	return edited, err
}

func (x *exchange) restoredTargets(k *cases.Case) (targets []cases.Target) {
	for _, target := range k.Addresses {
		if target.LeftOut && slices.Contains(x.form.Values["restore"], console.KeyOf(target.Rule)) {
			target.LeftOut = false
			targets = append(targets, target)
		}
	}
	return targets
}

func (x *exchange) addedTargets() []cases.Target {
	if strings.TrimSpace(x.form.Values.Get("add")) == "" {
		return nil
	}
	return cases.TargetsOf(web.Rules(&x.form, "add", intent.Removal))
}

// ticks reads the boxes beside a page's copies. A script sends none, and so takes the suggestions.
func (x *exchange) ticks() func(site.Rule) (offered, ticked bool) {
	if !x.form.Values.Has(console.OfferedField) {
		return nil
	}
	offered, ticked := strings.Fields(x.form.Values.Get(console.OfferedField)), x.form.Values["copy"]
	return func(rule site.Rule) (bool, bool) {
		key := console.KeyOf(rule)
		return slices.Contains(offered, key), slices.Contains(ticked, key)
	}
}

// forgetEdits takes what has been saved out of the form, so that sending it again repeats nothing.
func (x *exchange) forgetEdits() {
	for _, field := range []string{
		"row", "address", "scope", "restore", "add", "copy", console.OfferedField, "reason", "note", "assignee", "assigned",
	} {
		x.form.Values.Del(field)
	}
}
