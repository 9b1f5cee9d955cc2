package web

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/templates"
)

// Lifting is how much of a rule a form asks to lift.
type Lifting struct {
	Uses usage.Set
	// oneLine is set where it means the one exclusion that refuses just those.
	oneLine bool
}

// ReadLifting takes the uses that a form names, or else the line of a list that it came from, or else everything.
func ReadLifting(form *templates.Form) Lifting {
	if form.Values.Get(templates.UseField) != "" || !form.Values.Has(templates.RefusedField) {
		return Lifting{Uses: Uses(form)}
	}
	return Lifting{Uses: usesIn(form, templates.RefusedField), oneLine: true}
}

// Lift does it, as far as the rule comes from the sources.
func (f *Front) Lift(ctx context.Context, rule site.Rule, l Lifting, sources []exclusion.Source, by audit.By) (lifted int, remaining []exclusion.Source, err error) {
	if l.oneLine {
		return f.Store.Lift(ctx, exclusion.Lift{Rule: rule, Uses: l.Uses, Sources: sources, Exactly: true}, by)
	}
	return f.Store.Lift(ctx, exclusion.Lift{Rule: rule, Uses: l.Uses, Sources: sources}, by)
}
