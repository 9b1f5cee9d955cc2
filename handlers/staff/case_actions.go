package staff

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) actOnCase(x *exchange) error {
	k, err := s.loadCase(x)
	if err != nil {
		return err
	}
	action, by := web.Choice(&x.form, "action", []string{"approve", "reject", "ask", "preview"}), x.actor()
	if scopes := x.changedScopes(k); action == "preview" || action == "approve" && scopes != nil {
		return s.rescope(x, k, scopes)
	}
	decision := store.Decision{
		Revision: web.Whole(&x.form, "revision", maxRevision), Approve: action == "approve", Hold: x.form.Values.Get("hold") == "1",
		Message: web.Text(&x.form, "message", action != "approve", store.MaxMessageLength),
	}
	if by.Reason = string(k.Reason); decision.Approve && k.Kind == store.LiftOptOut && !k.Closed() {
		if by.Reason = "DNS TXT"; !s.provedInDNS(x.ctx, k) {
			by.Reason = web.Text(&x.form, "proof", true, maxReasonLength)
		}
	}
	switch {
	case !x.form.OK():
	case action == "ask":
		err = s.Store.Ask(x.ctx, k.ID, decision.Revision, decision.Message, x.actor())
	default:
		err = s.Store.Decide(x.ctx, k.ID, decision, by)
	}
	if x.conflicts(err) {
		return s.showCase(x)
	}
	if err != nil {
		return err
	}
	s.purge(x, k.ID)
	return s.nextCase(x, map[string]string{"approve": "approved", "reject": "rejected", "ask": "asked"}[action], k.ID)
}

func (s *server) purge(x *exchange, id int64) {
	ctx, cancel := context.WithTimeout(x.ctx, deletionPatience)
	defer cancel()
	// The chores finish what is left, and report a long reader.
	if err := s.Store.PurgeCase(ctx, id); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrLongReader) {
		s.LogFailure(x.r, err)
	}
}

// nextCase goes straight on to the most urgent open case, if there is one.
func (s *server) nextCase(x *exchange, confirmation string, id int64) error {
	path := "/cases"
	if open, err := s.Store.Queue(x.ctx, store.CaseFilter{State: store.CaseOpen}, 0, 1); err == nil && len(open) > 0 {
		path = console.CasePath(open[0].ID)
	}
	return x.done(path, confirmation, id)
}

// rescope saves new scopes and shows what they touch. Nothing is ever approved
// that the reviewer has not previewed.
func (s *server) rescope(x *exchange, k *store.Case, scopes []site.Scope) error {
	var err error
	switch {
	case scopes == nil:
	case !slices.ContainsFunc(scopes, func(scope site.Scope) bool { return scope != "" }):
		x.form.Refuse("", "problem_no_targets")
	default:
		err = s.Store.Rescope(x.ctx, k.ID, web.Whole(&x.form, "revision", maxRevision), scopes, x.actor())
	}
	switch {
	case errors.Is(err, site.TooDeep):
		x.form.RefuseAddress("", "…", err)
	case x.conflicts(err):
	case err != nil:
		return err
	default:
		x.view.Done = phrase.New("staff_done_rescoped")
	}
	return s.showCase(x)
}

func (s *server) releaseHold(x *exchange) error {
	id, err := x.id()
	if err != nil {
		return err
	}
	by := x.by()
	return x.save(s.showCase, console.CasePath(id), func() error {
		err := s.Store.ReleaseHold(x.ctx, id, by)
		s.purge(x, id)
		return err
	})
}

// conflicts turns another reviewer's getting there first into a fault.
func (x *exchange) conflicts(err error) bool {
	for cause, message := range map[error]phrase.ID{store.ErrCaseClosed: "problem_decided", store.ErrCaseChanged: "problem_changed"} {
		if errors.Is(err, cause) {
			x.form.Refuse("", message)
			x.status = http.StatusConflict
		}
	}
	return !x.form.OK()
}

// changedScopes returns the scopes chosen on the page if they are not the case's own.
func (x *exchange) changedScopes(k *store.Case) (scopes []site.Scope) {
	for _, chosen := range x.form.Values["scope"] {
		scope, _ := site.ParseScope(chosen) // anything else leaves the target out
		scopes = append(scopes, scope)
	}
	if k.Kind != store.Takedown || slices.EqualFunc(scopes, k.Targets, func(scope site.Scope, rule site.Rule) bool { return scope == rule.Scope }) {
		return nil
	}
	return scopes
}
