package owner

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/reports"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	historyDays    = 30
	historyFetches = 50
)

func (s *server) showOwner(x *web.Exchange) error {
	question := strings.TrimSpace(x.Form.Values.Get(templates.WhyField))
	x.Form.Values = url.Values{} // the rest of the query must not fill in the page's forms
	owner, err := s.ownerOf(x.R)
	switch {
	case errors.Is(err, errNotCovered):
		refuseUncovered(x, owner)
	case err != nil:
		return err
	case question != "" && owner.Proved:
		if err := s.explainToOwner(x, owner, question); err != nil {
			return err
		}
	}
	return s.renderOwner(x, owner)
}

func refuseUncovered(x *web.Exchange, owner *templates.Owner) {
	x.Form.RefuseAs("not_found", "", phrase.New("owner_not_covered", phrase.Text("Site", owner.Subject.Unicode())))
	x.Status = http.StatusNotFound
}

func (s *server) renderOwner(x *web.Exchange, owner *templates.Owner) error {
	view := x.View()
	view.AfterForm = view.AfterForm || x.R.URL.Query().Has("site") // as each action's redirect has
	if err := s.loadOwner(x.R, owner); err != nil {
		return err
	}
	page := templates.OwnerPage(view, x.Form, owner)
	if !x.Form.OK() {
		return x.Reject(page)
	}
	return x.Answer(ownerAnswerOf(owner, view), page)
}

func (s *server) loadOwner(r *http.Request, owner *templates.Owner) error {
	ctx := r.Context()
	if err := s.loadExcluded(ctx, owner); err != nil {
		return err
	}
	if err := s.explainPending(ctx, owner); err != nil || !owner.Proved {
		return err
	}
	if err := s.loadCrawl(ctx, owner); err != nil {
		return err
	}
	if err := s.loadRecords(ctx, owner); err != nil {
		return err
	}
	return s.reportOutcome(ctx, r.URL.Query(), owner)
}

func (s *server) loadExcluded(ctx context.Context, owner *templates.Owner) error {
	standing, err := s.Store.Exclusions.Standing(ctx, owner.Proof.Site)
	if err != nil {
		return err
	}
	owner.Excluded = !standing.RefusedUses.Stop(s.Policy().Bot).IsZero()
	owner.Records = standing.Records
	owner.OffersWebChecks, err = s.offersWebChecks(ctx)
	return err
}

func (s *server) loadCrawl(ctx context.Context, owner *templates.Owner) error {
	control, err := s.Store.Policies.Control(ctx)
	if err != nil {
		return err
	}
	owner.Paused = control.Paused
	owner.Report, err = s.Store.Reports.SiteForOwner(ctx, owner.Subject)
	if err != nil {
		return err
	}
	owner.Traffic, err = s.Store.Reports.TrafficForOwner(ctx, owner.Report, historyFetches, historyDays)
	return err
}

func (s *server) loadRecords(ctx context.Context, owner *templates.Owner) (err error) {
	owner.Changes, err = s.Store.Owners.History(ctx, owner.Proof, owner.Subject, templates.MaxChangesListed)
	if err != nil {
		return err
	}
	owner.Links, err = s.Store.Owners.LinksTo(ctx, owner.Subject)
	if err != nil {
		return err
	}
	owner.Removals, err = s.Store.Cases.Removals(ctx, owner.Subject, reports.MaxPathsListed)
	return err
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
	answer := ownerAnswer{
		Site:      owner.Subject,
		Record:    claim.Token.Record(),
		Verified:  owner.Proved,
		LastCheck: string(claim.Result),
	}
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
	if effect := owner.Excluding; effect != nil && effect.IsCounted {
		answer.Deleted, answer.Deleting = &effect.Deleted, effect.IsDeleting(view.Now)
	}
	return answer
}
