package web

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/templates"
)

// NameOptOuts gives a request to lift its targets, and refuses an address that has none. It leaves other requests alone.
func NameOptOuts(ctx context.Context, list *exclusions.Store, form *templates.Form, request *cases.Request) error {
	for _, asked := range request.AskedAbout {
		found, err := list.ToLift(ctx, asked)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			if err := refuseNothingToLift(ctx, list, form, asked); err != nil {
				return err
			}
		}
		for _, rule := range found {
			if !slices.Contains(request.Targets, rule) {
				request.Targets = append(request.Targets, rule)
			}
		}
	}
	if len(request.Targets) > cases.MaxTargets {
		form.RefuseAs(string(site.TooMany), "urls", phrase.New("problem_too_many_opt_outs", phrase.Number("Most", cases.MaxTargets)))
	}
	return nil
}

func refuseNothingToLift(ctx context.Context, list *exclusions.Store, form *templates.Form, asked site.Rule) error {
	standing, err := list.Standing(ctx, asked.Site)
	if err != nil {
		return err
	}
	if standing.Records.Excluded() {
		form.RefuseForRecord("urls", asked, standing.Records)
		return nil
	}
	form.Refuse("urls", "problem_not_opted_out", phrase.Text("Input", asked.Readable()))
	form.Faults[len(form.Faults)-1].Input = asked.Target()
	return nil
}
