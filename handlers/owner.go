package handlers

import (
	"errors"
	"maps"
	"net/http"
	"net/url"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	historyDays    = 30
	historyFetches = 50
)

func (p *public) ownerForm(w http.ResponseWriter, r *http.Request) {
	p.Render(w, r, http.StatusOK, templates.OwnerStart(p.View(r), templates.Form{Values: r.URL.Query()}))
}

func (p *public) startProof(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view, home := p.View(r), oneSite(&form)
	var link secret.Token
	status := p.save(w, r, &form, p.tools, 1, func() (err error) {
		link, err = p.Store.StartProof(r.Context(), home.Site)
		return err
	})
	if !form.OK() {
		p.Reject(w, r, status, form, templates.OwnerStart(view, form))
		return
	}
	created(w, r, view, "owner_url", "/owner/"+string(link))
}

// ownerOf is the one place that decides which site a private link may act on:
// its own, or a subdomain that its proof covers.
func (p *public) ownerOf(r *http.Request) (*templates.Owner, error) {
	claim, err := p.Store.ProofByLink(r.Context(), linkOf(r))
	if err != nil {
		return nil, err
	}
	owner, now := &templates.Owner{Proof: claim, Subject: claim.Site}, p.Store.Now()
	if typed := r.URL.Query().Get("site"); typed != "" {
		owner.Subject, _ = site.ParseAnyPage(typed) // what does not parse is not covered
	}
	if owner.Proved = claim.Covers(owner.Subject, now); !owner.Proved && owner.Subject != claim.Site {
		return nil, store.ErrNotFound
	}
	return owner, nil
}

func (p *public) showOwner(w http.ResponseWriter, r *http.Request) {
	owner, err := p.ownerOf(r)
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	owner.Saved = r.URL.Query().Has("saved")
	p.renderOwner(w, r, http.StatusOK, templates.Form{Values: url.Values{}}, owner)
}

func (p *public) renderOwner(w http.ResponseWriter, r *http.Request, status int, form templates.Form, owner *templates.Owner) {
	ctx := r.Context()
	var standing store.Standing
	var control store.Control
	var errs [5]error
	standing, errs[0] = p.Store.Standing(ctx, owner.Proof.Site)
	if owner.Proved {
		control, errs[1] = p.Store.Control(ctx)
		owner.Report, errs[2] = p.Store.ReportOn(ctx, owner.Subject)
		owner.Fetches, errs[3] = p.Store.Fetches(ctx, owner.Subject, historyFetches)
		owner.ByDay, owner.Statuses, errs[4] = p.Store.History(ctx, owner.Subject, historyDays)
	}
	if err := errors.Join(errs[:]...); err != nil {
		p.Fail(w, r, err)
		return
	}
	owner.Excluded, owner.Paused = !standing.Since.IsZero(), control.Paused
	if owner.Proved && !form.Values.Has("delay") {
		maps.Copy(form.Values, templates.WishValues(owner.Report.Owner))
	}
	if form.OK() && web.WantsJSON(r) {
		web.JSON(w, status, ownerAnswer{owner.Subject, owner.Proof.Token.Record(), owner.Proved, string(owner.Proof.Result)})
		return
	}
	p.Reject(w, r, status, form, templates.OwnerPage(p.View(r), form, owner))
}

type ownerAnswer struct {
	Site      site.Site `json:"site"`
	Record    string    `json:"record"`
	Verified  bool      `json:"verified"`
	LastCheck string    `json:"last_check,omitempty"`
}
