package handlers

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/a-h/templ"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

// A hundred long URLs and details in any script, all percent-encoded.
const maxCaseBytes = 256 << 10

type casePage func(templates.View, templates.Form, config.Cases) templ.Component

// caseForm fills the form in from the query, for links from other pages.
func (p *public) caseForm(page casePage) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p.Render(w, r, http.StatusOK, page(p.FormView(r), templates.Form{Values: r.URL.Query()}, p.Config.Cases))
	}
}

func (p *public) openCase(page casePage, kinds ...cases.Kind) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		form, ok := p.ReadForm(w, r, maxCaseBytes)
		if !ok {
			return
		}
		view, request := p.FormView(r), web.CaseRequest(&form, kinds, p.Config.Cases)
		link := web.LinkFor(form)
		status := p.Save(w, r, &form, p.cases, 1, func() (err error) {
			if request.Kind == cases.LiftOptOut {
				request.Targets, err = p.optOutsAt(r.Context(), &form)
				if err != nil {
					return err
				}
			}
			_, err = p.Store.Cases.Open(r.Context(), request, cases.Arrival{Due: p.Config.Cases.Due.Std(), Link: link})
			return err
		})
		if !form.OK() {
			p.Reject(w, r, status, form, page(view, form, p.Config.Cases))
			return
		}
		web.Created(w, r, view, "case_url", "/case/"+string(link))
	}
}

// optOutsAt finds what a request to lift means: the section that is stopped at
// each address, or else its whole site.
func (p *public) optOutsAt(ctx context.Context, form *templates.Form) (rules []site.Rule, err error) {
	standings, err := p.lookUp(ctx, form, "urls")
	for _, s := range standings {
		rule := s.Site.Rule()
		if s.Section.Path != "" {
			rule = s.Section.Rule
		}
		rules = appendNew(rules, []site.Rule{rule})
	}
	return rules, err
}

func (p *public) showCase(w http.ResponseWriter, r *http.Request) {
	k, err := p.Store.Cases.ByLink(r.Context(), web.LinkOf(r))
	switch {
	case err != nil:
		p.Fail(w, r, err)
	case web.WantsJSON(r):
		web.JSON(w, http.StatusOK, caseAnswerOf(k, p.Policy().HasOutside()))
	default:
		view := p.FormView(r)
		view.AfterForm = true // each of its forms leads here, to an address that is kept plain for bookmarks
		p.Render(w, r, http.StatusOK, templates.Case(view, templates.Form{}, k, p.Config.Cases))
	}
}

func (p *public) replyToCase(w http.ResponseWriter, r *http.Request) {
	k, err := p.Store.Cases.ByLink(r.Context(), web.LinkOf(r))
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view, message := p.FormView(r), web.Text(&form, "message", true, cases.MaxMessageLength)
	status := p.Save(w, r, &form, p.cases, 1, func() error { return p.addToCase(r.Context(), &form, k.ID, message) })
	switch {
	case !form.OK():
		p.Reject(w, r, status, form, templates.Case(view, form, k, p.Config.Cases))
	case web.WantsJSON(r):
		p.showCase(w, r)
	default:
		web.SeeOther(w, r, view.Link(view.Here+"#messages"))
	}
}

// addToCase saves a reply or an appeal. An appeal of a case that is open again is a reply.
func (p *public) addToCase(ctx context.Context, form *templates.Form, id int64, message string) (err error) {
	isAppeal := form.Values.Get("action") == "appeal"
	if isAppeal {
		err = p.Store.Cases.Appeal(ctx, id, message)
	}
	if !isAppeal || errors.Is(err, cases.ErrUndecided) {
		err = p.Store.Cases.Reply(ctx, id, message)
	}
	switch {
	case errors.Is(err, cases.ErrAppealed):
		form.Refuse("message", "problem_appealed")
	case errors.Is(err, cases.ErrClosed), errors.Is(err, cases.ErrFull):
		form.Refuse("message", "problem_case_closed")
	default:
		return err
	}
	return nil
}

type caseAnswer struct {
	Kind      cases.Kind     `json:"kind"`
	State     cases.State    `json:"state"`
	DueAt     time.Time      `json:"due_at"`
	Deleted   int            `json:"pages_deleted"`
	Deleting  bool           `json:"deleting,omitempty"`
	DeleteAt  time.Time      `json:"delete_at,omitzero"`
	CanAppeal bool           `json:"can_appeal,omitempty"`
	Targets   []web.Target   `json:"targets"`
	Messages  []caseMessage  `json:"messages"`
	Proof     string         `json:"proof_token,omitempty"`
	Outside   *outsideAnswer `json:"other_crawlers,omitempty"`
	DataSets  dataSetsAnswer `json:"data_sets,omitzero"`
}

type dataSetsAnswer struct {
	Removed int `json:"removed"`
	Total   int `json:"total"`
}

// outsideAnswer is all that is known of a takedown beyond the built-in crawler's pages.
type outsideAnswer struct {
	Confirmed   int `json:"confirmed"`
	Unconfirmed int `json:"unconfirmed"`
}

type caseMessage struct {
	At        time.Time         `json:"at"`
	FromStaff bool              `json:"from_staff"`
	Text      string            `json:"text"`
	Kind      cases.MessageKind `json:"kind,omitempty"`
}

func caseAnswerOf(k *cases.Case, hasOutside bool) caseAnswer {
	answer := caseAnswer{
		Kind:     k.Kind,
		State:    k.State,
		DueAt:    k.DueAt,
		Deleted:  k.PagesErased,
		Proof:    string(k.Proof),
		Targets:  []web.Target{},
		Messages: []caseMessage{},
	}
	if k.WillDelete() {
		answer.Deleting, answer.DeleteAt = true, k.DeleteAt
	}
	if hasOutside && len(k.InForce()) > 0 {
		answer.Outside = &outsideAnswer{Confirmed: len(k.Confirmed), Unconfirmed: len(k.Unconfirmed)}
	}
	answer.DataSets = dataSetsAnswer{Removed: len(k.RemovedFrom), Total: len(k.RemovedFrom) + len(k.NotRemovedFrom)}
	answer.CanAppeal = k.Closed() && !k.Appealed
	for _, target := range k.Included() {
		answer.Targets = append(answer.Targets, web.Target{
			Scope:    target.Scope,
			Target:   target.Target(),
			LiftedAt: target.LiftedAt,
		})
	}
	for _, message := range k.Messages {
		answer.Messages = append(answer.Messages, caseMessage{message.At, message.Author != "", message.Body, message.Kind})
	}
	return answer
}
