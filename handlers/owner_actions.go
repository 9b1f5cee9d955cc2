package handlers

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// ownerAction reads a form and returns the change that it asks for.
type ownerAction func(ctx context.Context, form *templates.Form, owner *templates.Owner) ownerChange

type ownerChange struct {
	do func() error
	// outcome is the query with which the owner's page then reports what came of it.
	outcome url.Values
	// warning returns what to confirm first, or nil if the change can be undone.
	warning func() (*templates.Warning, error)
}

func (p *public) ownerActionNamed(name string) ownerAction {
	return map[string]ownerAction{
		"check": p.checkProof, "pace": p.setPace, "pause": p.setPause, "exclude": p.excludeAsOwner, "lift": p.liftAsOwner, "end": p.endLink,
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
	change := action(r.Context(), &form, owner)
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

// warnFirst holds back what cannot be undone until the token has been seen
// lately and a person has confirmed it. It reports whether it has answered.
func (p *public) warnFirst(w http.ResponseWriter, r *http.Request, form templates.Form, owner *templates.Owner, change ownerChange) bool {
	warning, err := change.warning()
	if err == nil && warning == nil {
		return false
	}
	if err == nil {
		warning.CheckFirst, err = p.needsFreshCheck(r.Context(), owner.Proof)
	}
	if err == nil && warning.CheckFirst {
		owner.Wait, err = p.checkAfresh(r.Context(), owner.Proof)
	}
	confirmed := form.Values.Has(templates.ConfirmField) || web.WantsJSON(r)
	form.Values.Del(templates.ConfirmField)
	switch {
	case err != nil:
		p.Fail(w, r, err)
	case warning.CheckFirst:
		refusal := templates.Form{Faults: []templates.Fault{{Code: "check_first"}}}
		p.Reject(w, r, http.StatusConflict, refusal, templates.Warn(p.view(r), form, owner, warning))
	case !confirmed:
		p.Render(w, r, http.StatusUnprocessableEntity, templates.Warn(p.view(r), form, owner, warning))
	default:
		return false
	}
	return true
}

func (p *public) endLink(ctx context.Context, form *templates.Form, owner *templates.Owner) ownerChange {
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
