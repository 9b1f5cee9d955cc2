package owner

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// ownerAction reads a form and returns the change that it asks for.
type ownerAction func(r *http.Request, form *templates.Form, owner *templates.Owner) ownerChange

type ownerChange struct {
	do func() error
	// outcome is the query with which the owner's page then reports what came of it.
	outcome url.Values
	// warning returns what to confirm first, or nil if the change can be undone.
	warning func() (*templates.Warning, error)
	// lifts is the rule that it lifts, if any.
	lifts site.Rule
}

func (s *server) ownerActionNamed(name string) ownerAction {
	return map[string]ownerAction{
		"check":   s.checkProof,
		"pace":    s.setPace,
		"pause":   s.setPause,
		"exclude": s.excludeAsOwner,
		"lift":    s.liftAsOwner,
		"end":     s.endLink,
		"object":  s.objectToRemoval,
	}[name]
}

func (s *server) actAsOwner(w http.ResponseWriter, r *http.Request) {
	owner, err := s.ownerOf(r)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	form, ok := s.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	name := form.Values.Get("action")
	action := s.ownerActionNamed(name)
	if action == nil || (name != "check" && !owner.Proved) || !owner.Proof.EndedAt.IsZero() {
		form.RefuseAs("owner_expired", "", phrase.New("owner_refused"))
		s.renderOwner(w, r, http.StatusForbidden, form, owner)
		return
	}
	change := action(r, &form, owner)
	if form.OK() && name != "check" && s.checkFirst(w, r, form, owner, change) {
		return
	}
	if form.OK() && change.warning != nil && s.warnFirst(w, r, form, owner, change) {
		return
	}
	status := s.Save(w, r, &form, s.ToolLimit, 1, change.do)
	if slices.ContainsFunc(form.Faults, func(fault templates.Fault) bool { return fault.Code == staleCode }) {
		status = http.StatusConflict
	}
	if !form.OK() {
		s.renderOwner(w, r, status, form, owner)
		return
	}
	view, next := s.View(r), "?site="+url.QueryEscape(owner.Subject.InURL())
	if len(change.outcome) > 0 {
		next += "&" + change.outcome.Encode()
	}
	web.SeeOther(w, r, view.Link(view.Here+next))
}

// checkFirst holds a form back until the owner's token has been seen again. It reports whether it has answered.
func (s *server) checkFirst(w http.ResponseWriter, r *http.Request, form templates.Form, owner *templates.Owner, change ownerChange) bool {
	fresh, err := s.Desk.IsFresh(r.Context(), owner.Proof, change.lifts, s.Policy().Crawl)
	if err == nil && fresh {
		return false
	}
	again := form.Values.Has(templates.RecheckField) || web.WantsJSON(r)
	form.Values.Del(templates.RecheckField)
	if err == nil {
		err = s.checkAfresh(r.Context(), owner, again)
	}
	if err != nil {
		s.Fail(w, r, err)
		return true
	}
	refusal := templates.Form{Faults: []templates.Fault{{Code: "check_first"}}}
	s.Reject(w, r, http.StatusConflict, refusal, templates.CheckFirst(s.FormView(r), form, owner))
	return true
}

// warnFirst asks a person before what cannot be undone. It reports whether it has answered.
func (s *server) warnFirst(w http.ResponseWriter, r *http.Request, form templates.Form, owner *templates.Owner, change ownerChange) bool {
	if form.Values.Has(templates.ConfirmField) || web.WantsJSON(r) {
		return false
	}
	warning, err := change.warning()
	switch {
	case err != nil:
		s.Fail(w, r, err)
	case warning != nil:
		s.Render(w, r, http.StatusUnprocessableEntity, templates.Warn(s.FormView(r), form, owner, warning))
	default:
		return false
	}
	return true
}

func (s *server) endLink(r *http.Request, form *templates.Form, owner *templates.Owner) ownerChange {
	ctx := r.Context()
	id, _ := strconv.ParseInt(form.Values.Get("link"), 10, 64) // 0 is no link's
	return ownerChange{
		outcome: url.Values{"ended": {strconv.FormatInt(id, 10)}},
		warning: func() (*templates.Warning, error) {
			links, err := s.Store.Owners.LinksTo(ctx, owner.Subject)
			for _, link := range links {
				if link.ID == id && link.Site == owner.Subject {
					return &templates.Warning{Link: &link}, err
				}
			}
			return nil, err
		},
		do: func() error {
			err := s.Store.Owners.EndLink(ctx, owner.Subject, id, audit.ByOwner)
			if errors.Is(err, store.ErrNotFound) {
				form.Refuse("", "problem_no_link")
				return nil
			}
			return err
		},
	}
}
