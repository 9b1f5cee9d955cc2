package handlers

import (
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

const confirmationPath = "/opt-out/done"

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
		rules = appendNew(rules, []site.Rule{rule})
	}
	return rules
}

// optedOut confirms only what the store holds, whatever the link says.
func (p *public) optedOut(w http.ResponseWriter, r *http.Request) {
	p.confirm(w, r, http.StatusOK, p.FormView(r), templates.Form{Values: r.URL.Query()}, nil)
}

// confirm shows the standing of the form's rules, under the faults of an undo that failed.
func (p *public) confirm(w http.ResponseWriter, r *http.Request, status int, view templates.View, form templates.Form, undoFaults []templates.Fault) {
	view.AfterForm = true
	rules, uses := confirmedRules(&form), web.Uses(&form)
	if !form.OK() {
		p.Reject(w, r, http.StatusUnprocessableEntity, form, templates.Status(view, form, nil))
		return
	}
	undo := secret.Token(form.Values.Get(templates.UndoField))
	sites := make([]templates.SiteStanding, len(rules))
	allRefused := true
	for i, rule := range rules {
		standing, err := p.standingOf(r.Context(), rule)
		if err == nil {
			standing.UndoUntil, err = p.Store.Exclusions.UndoUntil(r.Context(), rule, undo)
		}
		if err != nil {
			p.Fail(w, r, err)
			return
		}
		isRefused := standing.Refused().Includes(uses)
		allRefused = allRefused && isRefused
		standing.Undo, standing.Asked = undo, uses
		standing.Undone = form.Values.Has("undone") && !isRefused
		sites[i] = standing
	}
	if allRefused && undoFaults == nil {
		p.Render(w, r, status, templates.OptedOut(view, sites))
		return
	}
	p.Render(w, r, status, templates.Status(view, templates.Form{Faults: undoFaults}, sites))
}

// undo lifts the opt-outs that "only" names, and shows the confirmation of "site" again.
func (p *public) undo(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, maxCaseBytes)
	if !ok {
		return
	}
	chosen := templates.Form{Values: url.Values{"site": form.Values["only"]}}
	rules, undo := confirmedRules(&chosen), secret.Token(form.Values.Get(templates.UndoField))
	uses := web.Uses(&form)
	var gone bool
	// Only what the limit let in can be undone, so this costs nothing more.
	status := p.Save(w, r, &chosen, p.optOuts, 0, func() error {
		err := p.Store.Exclusions.Undo(r.Context(), rules, undo)
		gone = errors.Is(err, exclusion.ErrCannotUndo)
		if gone {
			return nil
		}
		return err
	})
	view, page := p.View(r), confirmationQuery(form.Values["site"], undo, uses)
	view.Here, view.Query = confirmationPath, page.Encode()
	if gone && !p.allLifted(r, rules, uses) {
		chosen.Refuse("", "undo_gone", phrase.Span("Time", exclusion.UndoTime))
		status = http.StatusConflict
	}
	if !chosen.OK() {
		p.confirm(w, r, status, view, templates.Form{Values: page}, chosen.Faults)
		return
	}
	web.SeeOther(w, r, view.Link(view.Here+"?"+view.Query+"&undone"))
}

// allLifted is true after the first of a double tap on Undo.
func (p *public) allLifted(r *http.Request, rules []site.Rule, uses usage.Set) bool {
	return !slices.ContainsFunc(rules, func(rule site.Rule) bool {
		standing, err := p.standingOf(r.Context(), rule)
		return err != nil || standing.Refused().Includes(uses)
	})
}
