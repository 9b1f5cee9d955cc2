package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	confirmationPath = "/opt-out/done"
	// replacedField names earlier answers that the confirmed request may have undone.
	replacedField = "replaced"
)

func confirmationQuery(targets []string, undo secret.Token, uses usage.Set) url.Values {
	return url.Values{"site": targets, templates.UndoField: {string(undo)}, templates.UseField: web.UsesInQuery(uses)}
}

// confirmedRules reads the rules in a confirmation's link or form. They are
// spelt exactly, one to a value, so nothing is split or repaired.
func confirmedRules(form *templates.Form) (rules []site.Rule) {
	targets := form.Values["site"]
	switch {
	case len(targets) == 0:
		form.RefuseAddress("site", "", site.Empty)
	case len(targets) > site.MaxPerSubmission:
		form.RefuseAddress("site", "", site.TooMany)
		return nil
	}
	for _, target := range targets {
		rule, err := site.GuessRule(target)
		if err != nil {
			form.RefuseAddress("site", target, err)
		}
		rules = appendNew(rules, rule)
	}
	return rules
}

// replacedRules passes over mistakes, which only a link that was tampered with can have.
func replacedRules(form templates.Form) []site.Rule {
	named := templates.Form{Values: url.Values{"site": form.Values[replacedField]}}
	rules := confirmedRules(&named)
	if !named.OK() {
		return nil
	}
	return rules
}

func undoTokenIn(form templates.Form) secret.Token {
	if token := secret.Token(form.Values.Get(templates.UndoField)); token.IsWellFormed() {
		return token
	}
	return ""
}

// optedOut confirms only what the store holds, whatever the link says.
func (p *public) optedOut(x *web.Exchange) error { return p.confirm(x, http.StatusOK, nil) }

// confirm shows the standing of the form's rules, under the faults of an undo that failed.
func (p *public) confirm(x *web.Exchange, status int, undoFaults []templates.Fault) error {
	view := x.View()
	view.AfterForm, view.Undo = true, undoTokenIn(x.Form)
	rules, uses := confirmedRules(&x.Form), web.Uses(&x.Form)
	if !x.Form.OK() {
		x.Status = http.StatusUnprocessableEntity // whatever became of the undo
		return x.Reject(templates.Status(view, x.Form, nil))
	}
	sites, err := p.outcomesOf(x.Ctx, rules, uses, view.Undo)
	if err != nil {
		return err
	}
	replaced, err := p.outcomesOf(x.Ctx, replacedRules(x.Form), uses, view.Undo)
	if err != nil {
		return err
	}
	if undoFaults == nil && !slices.ContainsFunc(sites, templates.SiteStanding.IsOpen) {
		return x.Show(templates.OptedOut(view, sites, replaced))
	}
	p.Render(x.W, x.R, status, templates.Status(view, templates.Form{Faults: undoFaults}, sites))
	return nil
}

// outcomesOf says what has become of one sender's request to refuse some uses.
func (p *public) outcomesOf(ctx context.Context, rules []site.Rule, uses usage.Set, token secret.Token) (sites []templates.SiteStanding, err error) {
	for _, rule := range rules {
		standing, err := p.standingOf(ctx, rule)
		if err != nil {
			return nil, err
		}
		undo, err := p.Store.Exclusions.UndoState(ctx, rule, token)
		if err != nil {
			return nil, err
		}
		around, err := p.Store.Exclusions.Around(ctx, rule)
		if err != nil {
			return nil, err
		}
		standing.Undo, standing.UndoUntil, standing.Asked = token, undo.Until, uses
		standing.InWider = around.Besides(rules).Refused().Includes(uses)
		refusedOtherwise := around.Refused().With(standing.Records.Refused())
		standing.Undone = undo.IsDone && (standing.IsOpen() || refusedOtherwise.Includes(uses))
		sites = append(sites, standing)
	}
	return sites, nil
}

// undo lifts the opt-outs that "only" names, and shows the confirmation of "site" again.
func (p *public) undo(x *web.Exchange) error {
	uses, token := web.Uses(&x.Form), undoTokenIn(x.Form)
	listed, chosen := x.Form.Values["site"], x.Form.Values["only"]
	page := confirmationQuery(listed, token, uses)
	x.Form = templates.Form{Values: url.Values{"site": chosen}}
	rules := confirmedRules(&x.Form)
	// Only what the limit let in can be undone, so this costs nothing more.
	x.Save(p.optOuts, 0, func() error {
		err := p.Store.Exclusions.Undo(x.Ctx, rules, token)
		if !errors.Is(err, exclusion.ErrCannotUndo) {
			return err
		}
		x.Form.Refuse("", "undo_gone", phrase.Span("Time", exclusion.UndoTime))
		x.Status = http.StatusConflict
		return nil
	})
	if x.Form.OK() {
		return x.SeeOther(confirmationPath + "?" + page.Encode() + resultAnchor(listed, chosen[0]))
	}
	faults := x.Form.Faults
	x.Form = templates.Form{Values: page}
	return p.confirm(x, x.Status, faults)
}

// resultAnchor brings an address on screen, unless it is at the top already.
func resultAnchor(listed []string, address string) string {
	if position := slices.Index(listed, address); position > 0 {
		return "#" + templates.StandingID(position)
	}
	return ""
}
