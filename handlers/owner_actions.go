package handlers

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/handlers/web"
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

func (p *public) ownerActionNamed(name string) ownerAction {
	return map[string]ownerAction{
		"check": p.checkProof, "pace": p.setPace, "pause": p.setPause, "exclude": p.excludeAsOwner, "lift": p.liftAsOwner, "end": p.endLink,
		"object": p.objectToRemoval,
	}[name]
}

func (p *public) actAsOwner(w http.ResponseWriter, r *http.Request) {
	owner, err := p.ownerOf(r)
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	name := form.Values.Get("action")
	action := p.ownerActionNamed(name)
	if action == nil || (name != "check" && !owner.Proved) || !owner.Proof.EndedAt.IsZero() {
		form.RefuseAs("owner_expired", "", phrase.New("owner_refused"))
		p.renderOwner(w, r, http.StatusForbidden, form, owner)
		return
	}
	change := action(r, &form, owner)
	if form.OK() && name != "check" && p.checkFirst(w, r, form, owner, change) {
		return
	}
	if form.OK() && change.warning != nil && p.warnFirst(w, r, form, owner, change) {
		return
	}
	status := p.save(w, r, &form, p.tools, 1, change.do)
	if slices.ContainsFunc(form.Faults, func(fault templates.Fault) bool { return fault.Code == staleCode }) {
		status = http.StatusConflict
	}
	if !form.OK() {
		p.renderOwner(w, r, status, form, owner)
		return
	}
	view, next := p.View(r), "?site="+url.QueryEscape(owner.Subject.InURL())
	if len(change.outcome) > 0 {
		next += "&" + change.outcome.Encode()
	}
	web.SeeOther(w, r, view.Link(view.Here+next))
}

// checkFirst holds a form back until the owner's token has been seen again. It reports whether it has answered.
func (p *public) checkFirst(w http.ResponseWriter, r *http.Request, form templates.Form, owner *templates.Owner, change ownerChange) bool {
	fresh, err := p.isFreshFor(r.Context(), owner.Proof, change)
	if err == nil && fresh {
		return false
	}
	again := form.Values.Has(templates.RecheckField) || web.WantsJSON(r)
	form.Values.Del(templates.RecheckField)
	if err == nil {
		err = p.checkAfresh(r.Context(), owner, again)
	}
	if err != nil {
		p.Fail(w, r, err)
		return true
	}
	refusal := templates.Form{Faults: []templates.Fault{{Code: "check_first"}}}
	p.Reject(w, r, http.StatusConflict, refusal, templates.CheckFirst(p.view(r), form, owner))
	return true
}

// warnFirst asks a person before what cannot be undone. It reports whether it has answered.
func (p *public) warnFirst(w http.ResponseWriter, r *http.Request, form templates.Form, owner *templates.Owner, change ownerChange) bool {
	if form.Values.Has(templates.ConfirmField) || web.WantsJSON(r) {
		return false
	}
	warning, err := change.warning()
	switch {
	case err != nil:
		p.Fail(w, r, err)
	case warning != nil:
		p.Render(w, r, http.StatusUnprocessableEntity, templates.Warn(p.view(r), form, owner, warning))
	default:
		return false
	}
	return true
}

func (p *public) endLink(r *http.Request, form *templates.Form, owner *templates.Owner) ownerChange {
	ctx := r.Context()
	id, _ := strconv.ParseInt(form.Values.Get("link"), 10, 64) // 0 is no link's
	return ownerChange{
		outcome: url.Values{"ended": {strconv.FormatInt(id, 10)}},
		warning: func() (*templates.Warning, error) {
			links, err := p.Store.LinksTo(ctx, owner.Subject)
			if i := slices.IndexFunc(links, func(link store.Proof) bool { return link.ID == id && link.Site == owner.Subject }); i >= 0 {
				return &templates.Warning{Link: &links[i]}, err
			}
			return nil, err
		},
		do: func() error {
			err := p.Store.EndLink(ctx, owner.Subject, id, store.ByOwner)
			if errors.Is(err, store.ErrNotFound) {
				form.Refuse("", "problem_no_link")
				return nil
			}
			return err
		},
	}
}
