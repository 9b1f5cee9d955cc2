package handlers

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// The largest robots.txt that is read, with every byte percent-encoded.
const maxTesterBytes = 4 * robots.MaxBytes

// testRobots never fetches anything: a named site's file comes from the store.
func (p *public) testRobots(w http.ResponseWriter, r *http.Request) {
	form, ok := p.readEither(w, r, maxTesterBytes)
	if !ok {
		return
	}
	view, status := p.View(r), http.StatusUnprocessableEntity
	if len(form.Values) == 0 && r.Method != http.MethodPost && !web.WantsJSON(r) {
		p.Render(w, r, http.StatusOK, templates.Tester(view, form, nil))
		return
	}
	trial, body := &templates.Trial{}, []byte(form.Values.Get("robots"))
	if strings.TrimSpace(string(body)) == "" {
		var err error
		if trial.Copy, err = p.heldCopy(r.Context(), &form); err != nil {
			p.Fail(w, r, err)
			return
		}
	}
	if trial.Copy != nil {
		body = trial.Copy.Robots
	}
	runTrial(trial, body, targetsIn(&form, trial.Copy), view)
	if r.Method == http.MethodPost && form.Values.Has("refresh") && trial.Copy != nil {
		status = p.save(w, r, &form, p.tools, 1, func() error { return errandRefusal(&form, "site", p.Store.RequestRobots(r.Context(), trial.Copy.Root)) })
		trial.RefreshAsked = form.OK()
	}
	switch {
	case !form.OK():
		p.Reject(w, r, status, form, templates.Tester(view, form, nil))
	case web.WantsJSON(r):
		web.JSON(w, http.StatusOK, trialAnswerOf(trial, view))
	default:
		p.Render(w, r, http.StatusOK, templates.Tester(view, form, trial))
	}
}

// errandRefusal turns the store's reasons for not sending the crawler into faults.
func errandRefusal(form *templates.Form, field string, err error) error {
	switch {
	case errors.Is(err, store.ErrExcluded):
		form.Refuse(field, "problem_site_excluded")
	case errors.Is(err, store.ErrDailyLimit):
		form.Refuse(field, "problem_daily_limit")
	default:
		return err
	}
	return nil
}

// heldCopy prefers the origin that was typed, then its host, then the latest read.
func (p *public) heldCopy(ctx context.Context, form *templates.Form) (*store.Origin, error) {
	if strings.TrimSpace(form.Values.Get("site")) == "" {
		form.Refuse("robots", "problem_tester_empty")
		return nil, nil
	}
	u := oneSite(form)
	if !form.OK() {
		return nil, nil
	}
	origins, err := p.Store.Origins(ctx, u.Site)
	if err != nil {
		return nil, err
	}
	for _, fits := range []func(store.Origin) bool{
		func(o store.Origin) bool { return o.Root.Origin() == u.Origin() },
		func(o store.Origin) bool { return o.Root.Host == u.Host },
		func(store.Origin) bool { return true },
	} {
		if i := slices.IndexFunc(origins, fits); i >= 0 {
			return &origins[i], nil
		}
	}
	form.Refuse("site", "problem_no_copy")
	return nil, nil
}

func targetsIn(form *templates.Form, held *store.Origin) (targets []string) {
	for line := range strings.Lines(form.Values.Get("urls")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if len(targets) == site.MaxPerSubmission {
			form.RefuseAddress("urls", "", site.TooMany)
			break
		}
		target, err := site.ParseTarget(line)
		if u, _ := site.ParseAny(line); err != nil {
			form.RefuseAddress("urls", line, err)
		} else if held != nil && line[0] != '/' && u.Site != held.Root.Site {
			form.Refuse("urls", "problem_other_site", phrase.Text("Input", line))
		}
		targets = append(targets, target)
	}
	if len(targets) == 0 {
		return []string{"/"}
	}
	return targets
}

func runTrial(trial *templates.Trial, body []byte, targets []string, view templates.View) {
	file, names := robots.Parse(body), view.Policy.Bot.Names()
	trial.Lines, trial.Mistakes = robots.Lines(body), slices.Concat(file.Mistakes, file.NearMisses(names))
	slices.SortStableFunc(trial.Mistakes, func(a, b robots.Mistake) int { return a.Line.Number - b.Line.Number })
	trial.Delay = max(file.Delay(names), view.Policy.Crawl.MinDelay.Std())
	for _, target := range targets {
		verdict := file.Check(names, target)
		if trial.Copy != nil && trial.Copy.ReadAt.IsZero() {
			verdict = robots.Verdict{} // rules that cannot be read allow nothing
		}
		trial.Results = append(trial.Results, templates.TrialResult{Target: target, Verdict: verdict})
	}
}

type trialAnswer struct {
	Results      []trialResult  `json:"results"`
	DelaySeconds float64        `json:"delay_seconds"`
	Mistakes     []trialMistake `json:"mistakes"`
	ReadAt       time.Time      `json:"read_at,omitzero"`
}

type trialResult struct {
	Path    string `json:"path"`
	Allowed bool   `json:"allowed"`
	Line    int    `json:"line,omitempty"`
	Rule    string `json:"rule,omitempty"`
}

type trialMistake struct {
	Line    int                `json:"line,omitempty"`
	Code    robots.MistakeKind `json:"code"`
	Message string             `json:"message"`
}

func trialAnswerOf(trial *templates.Trial, view templates.View) trialAnswer {
	answer := trialAnswer{DelaySeconds: trial.Delay.Seconds(), Mistakes: []trialMistake{}}
	if trial.Copy != nil {
		answer.ReadAt = trial.Copy.ReadAt
	}
	for _, result := range trial.Results {
		answer.Results = append(answer.Results, trialResult{result.Target, result.Allowed, result.Line.Number, result.Line.Text})
	}
	for _, mistake := range trial.Mistakes {
		answer.Mistakes = append(answer.Mistakes, trialMistake{mistake.Line.Number, mistake.Kind, templates.Explain(view, mistake)})
	}
	return answer
}
