package tools

import (
	"net/http"
	"net/url"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/reports"
	"github.com/doorstep-bot/doorstep/templates"
)

func (s *server) submitForm(w http.ResponseWriter, r *http.Request) {
	s.Render(w, r, http.StatusOK, templates.Submit(s.FormView(r), web.PrefilledSite(r)))
}

type submitAnswer struct {
	Site      string                  `json:"site"`
	State     reports.SubmissionState `json:"state"`
	StatusURL string                  `json:"status_url,omitempty"`
	CaseURL   string                  `json:"case_url,omitempty"`
}

func (s *server) submit(w http.ResponseWriter, r *http.Request) {
	form, ok := s.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	ctx, view, home := r.Context(), s.LookUpView(r, form.Values), web.OneSite(&form)
	var waits bool
	var link secret.Token
	status := s.Save(w, r, &form, s.ToolLimit, 1, func() error {
		excluded, err := s.Store.Exclusions.SiteExcluded(ctx, home)
		if err == nil && excluded {
			form.Refuse("site", "problem_site_excluded")
		}
		if excluded {
			return err
		}
		var exists bool
		// A program is taken at its word, as on the opt-out form.
		home.Host, exists = s.ExistingHost(ctx, home)
		if !exists && !web.WantsJSON(r) {
			form.Refuse("site", "problem_no_such_site", phrase.Text("Site", home.Site.Unicode()))
			return nil
		}
		waits, link, err = s.Store.Cases.Suggest(ctx, home, view.Policy.Crawl.Scope == policy.ScopeSeeds, s.Config.Cases.Due.Std())
		return err
	})
	if !form.OK() {
		s.Reject(w, r, status, form, templates.Submit(view, form))
		return
	}
	view.Here, view.Query, view.Posted = "/submit/status", "site="+url.QueryEscape(home.Site.InURL()), ""
	answer := submitAnswer{
		Site:      string(home.Site),
		State:     reports.SubmissionQueued,
		StatusURL: view.URL + view.Prefix + view.Here + "?" + view.Query,
	}
	if waits {
		answer.State = reports.SubmissionReview
	}
	if link != "" {
		answer.CaseURL = view.URL + view.Prefix + "/case/" + string(link)
	}
	switch {
	case web.WantsJSON(r):
		web.JSON(w, http.StatusAccepted, answer)
	case link != "":
		web.SeeOther(w, r, view.Link("/case/"+string(link)))
	default:
		s.showSubmission(w, r, view, home.Site)
	}
}

// submission shows what has become of a suggested site.
func (s *server) submission(w http.ResponseWriter, r *http.Request) {
	view, form := s.FormView(r), templates.Form{Values: r.URL.Query()}
	home := web.OneSite(&form)
	if !form.OK() {
		s.Reject(w, r, http.StatusUnprocessableEntity, form, templates.Submit(view, form))
		return
	}
	s.showSubmission(w, r, view, home.Site)
}

func (s *server) showSubmission(w http.ResponseWriter, r *http.Request, view templates.View, name site.Site) {
	state, err := s.Store.Reports.Submission(r.Context(), name)
	switch {
	case err != nil:
		s.Fail(w, r, err)
	case web.WantsJSON(r):
		web.JSON(w, http.StatusOK, submitAnswer{Site: string(name), State: state})
	default:
		s.Render(w, r, http.StatusOK, templates.Submitted(view, name, string(state)))
	}
}
