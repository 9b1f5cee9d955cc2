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

func (s *server) submitForm(x *web.Exchange) error {
	return x.Show(templates.Submit(x.View(), web.PrefilledSite(x.Form)))
}

type submitAnswer struct {
	Site      string                  `json:"site"`
	State     reports.SubmissionState `json:"state"`
	StatusURL string                  `json:"status_url,omitempty"`
	CaseURL   string                  `json:"case_url,omitempty"`
}

func (s *server) submit(x *web.Exchange) error {
	view, home := x.LookUpView(), web.OneSite(&x.Form)
	var waits bool
	var link secret.Token
	x.Save(s.ToolLimit, 1, func() error {
		excluded, err := s.Store.Exclusions.SiteExcluded(x.Ctx, home)
		if err == nil && excluded {
			x.Form.Refuse("site", "problem_site_excluded")
		}
		if excluded {
			return err
		}
		var exists bool
		// A program is taken at its word, as on the opt-out form.
		home.Host, exists = s.ExistingHost(x.Ctx, home)
		if !exists && !web.WantsJSON(x.R) {
			x.Form.Refuse("site", "problem_no_such_site", phrase.Text("Site", home.Site.Unicode()))
			return nil
		}
		seedsOnly := view.Policy.Crawl.Scope == policy.ScopeSeeds
		waits, link, err = s.Store.Cases.Suggest(x.Ctx, home, seedsOnly, s.Config.Cases.Due.Std())
		return err
	})
	if !x.Form.OK() {
		return x.Reject(templates.Submit(view, x.Form))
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
	if link == "" && !web.WantsJSON(x.R) {
		return s.showSubmission(x, view, home.Site)
	}
	return x.SendOn("/case/"+string(link), http.StatusAccepted, answer)
}

// submission shows what has become of a suggested site.
func (s *server) submission(x *web.Exchange) error {
	home := web.OneSite(&x.Form)
	if !x.Form.OK() {
		return x.Reject(templates.Submit(x.View(), x.Form))
	}
	return s.showSubmission(x, x.View(), home.Site)
}

func (s *server) showSubmission(x *web.Exchange, view templates.View, name site.Site) error {
	state, err := s.Store.Reports.Submission(x.Ctx, name)
	if err != nil {
		return err
	}
	return x.Answer(submitAnswer{Site: string(name), State: state}, templates.Submitted(view, name, string(state)))
}
