package handlers

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	historyDays    = 30
	historyFetches = 50
)

func (p *public) ownerForm(w http.ResponseWriter, r *http.Request) {
	p.Render(w, r, http.StatusOK, templates.OwnerStart(p.view(r), prefilledSite(r)))
}

func (p *public) startProof(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view, home := p.lookUpView(r, form.Values), oneSite(&form)
	link := web.LinkFor(form)
	status := p.save(w, r, &form, p.tools, 1, func() error { return p.Store.StartProofWith(r.Context(), home, link) })
	if !form.OK() {
		p.Reject(w, r, status, form, templates.OwnerStart(view, form))
		return
	}
	created(w, r, view, "owner_url", "/owner/"+string(link))
}

// ownerOf returns what the request's private link may do.
func (p *public) ownerOf(r *http.Request) (*templates.Owner, error) {
	claim, err := p.Store.ProofByLink(r.Context(), linkOf(r))
	if err != nil {
		return nil, err
	}
	owner, err := p.ownerWith(r, claim)
	if err != nil || !owner.Proved || p.Store.Now().Sub(claim.UsedAt) < noteEvery {
		return owner, err
	}
	return owner, p.Store.NoteUse(r.Context(), claim)
}

// ownerWith is the one place that decides which site a proof may act on: its
// own, or a subdomain that it covers.
func (p *public) ownerWith(r *http.Request, claim *store.Proof) (*templates.Owner, error) {
	claim, err := p.stillInDNS(r.Context(), claim)
	if err != nil {
		return nil, err
	}
	owner, now := &templates.Owner{Proof: claim, Subject: claim.Site}, p.Store.Now()
	if typed := r.URL.Query().Get("site"); typed != "" {
		owner.Subject, _ = site.ParseAnyPage(typed) // what does not parse is not covered
	}
	covered := owner.Subject == claim.Site || claim.Covers(owner.Subject, now)
	if !covered {
		owner.Subject = claim.Site
	}
	owner.Proved = claim.Valid(now)
	if owner.Unchecked, err = p.cannotBeChecked(r.Context(), claim); err == nil && !covered {
		err = errNotCovered
	}
	return owner, err
}

// errNotCovered comes with the owner of the proof's own site.
var errNotCovered = fmt.Errorf("the proof does not cover that site: %w", store.ErrNotFound)

func (p *public) showOwner(w http.ResponseWriter, r *http.Request) {
	form := templates.Form{Values: url.Values{}}
	switch owner, err := p.ownerOf(r); {
	case errors.Is(err, errNotCovered):
		form.RefuseAs("not_found", "", phrase.New("owner_not_covered", phrase.Text("Site", owner.Subject.Unicode())))
		p.renderOwner(w, r, http.StatusNotFound, form, owner)
	case err != nil:
		p.Fail(w, r, err)
	default:
		p.answerOwner(w, r, form, owner)
	}
}

func (p *public) answerOwner(w http.ResponseWriter, r *http.Request, form templates.Form, owner *templates.Owner) {
	if err := p.explainToOwner(r, &form, owner); err != nil {
		p.Fail(w, r, err)
		return
	}
	status := http.StatusOK
	if !form.OK() {
		status = http.StatusUnprocessableEntity
	}
	p.renderOwner(w, r, status, form, owner)
}

func (p *public) renderOwner(w http.ResponseWriter, r *http.Request, status int, form templates.Form, owner *templates.Owner) {
	view := p.view(r)
	view.AfterForm = view.AfterForm || r.URL.Query().Has("site") // as each action's redirect has
	if err := p.loadOwner(r, owner); err != nil {
		p.Fail(w, r, err)
		return
	}
	if form.OK() && web.WantsJSON(r) {
		web.JSON(w, status, ownerAnswerOf(owner, view))
		return
	}
	p.Reject(w, r, status, form, templates.OwnerPage(view, form, owner))
}

func (p *public) loadOwner(r *http.Request, owner *templates.Owner) error {
	ctx := r.Context()
	standing, err := p.Store.Standing(ctx, owner.Proof.Site)
	owner.Excluded = !standing.Refusals.Stop(p.Policy().Bot).IsZero()
	if err = errors.Join(err, p.explainPending(ctx, owner)); err != nil || !owner.Proved {
		return err
	}
	var control store.Control
	var errs [8]error
	control, errs[0] = p.Store.Control(ctx)
	owner.Report, errs[1] = p.Store.ReportOn(ctx, owner.Subject)
	owner.Fetches, errs[2] = p.Store.Fetches(ctx, owner.Subject, historyFetches)
	owner.ByDay, owner.Statuses, errs[3] = p.Store.History(ctx, owner.Subject, historyDays)
	owner.Changes, errs[4] = p.Store.OwnersHistory(ctx, owner.Proof, owner.Subject, templates.MaxChangesListed)
	owner.Links, errs[5] = p.Store.LinksTo(ctx, owner.Subject)
	owner.Removals, errs[6] = p.Store.Removals(ctx, owner.Subject, store.MaxPathsListed)
	owner.Refused, errs[7] = p.Store.OwnersProxyRefusals(ctx, owner.Subject, historyFetches)
	owner.Paused = control.Paused
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return p.reportOutcome(ctx, r.URL.Query(), owner)
}

type ownerAnswer struct {
	Site      site.Site           `json:"site"`
	Record    string              `json:"record"`
	Verified  bool                `json:"verified"`
	LastCheck string              `json:"last_check,omitempty"`
	Asked     string              `json:"asked,omitempty"`
	Status    int                 `json:"status,omitempty"`
	Waiting   string              `json:"waiting,omitempty"`
	FeedURL   string              `json:"feed_url,omitempty"`
	Deleted   *int                `json:"pages_deleted,omitempty"`
	Deleting  bool                `json:"deleting,omitempty"`
	Removals  []removalAnswer     `json:"removals,omitempty"`
	Why       *steering.WhyRecord `json:"why,omitempty"`
}

func ownerAnswerOf(owner *templates.Owner, view templates.View) ownerAnswer {
	claim := owner.Proof
	answer := ownerAnswer{Site: owner.Subject, Record: claim.Token.Record(), Verified: owner.Proved, LastCheck: string(claim.Result)}
	if claim.Result == proof.Pending {
		answer.Asked, answer.Waiting = claim.CheckAt.String(), view.Say(owner.Wait)
	} else {
		answer.Asked, answer.Status = claim.Reply.Asked, claim.Reply.Status
	}
	if owner.Proved {
		answer.FeedURL, answer.Removals = owner.FeedURL(view), removalAnswersOf(owner.Removals)
	}
	if owner.Why != nil {
		answer.Why = new(owner.Why.Record(view.Say))
	}
	if effect := owner.Effect; effect != nil {
		answer.Deleted, answer.Deleting = &effect.Deleted, effect.IsDeleting(view.Now)
	}
	return answer
}
