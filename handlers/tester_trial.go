package handlers

import (
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/templates"
)

// Effort is in bytes compared. A trial past the free amount counts towards server.tools_per_hour.
const (
	freeEffort = 1 << 24
	maxEffort  = 1 << 28
)

// tester is one request to try a robots.txt.
type tester struct {
	*public
	w     http.ResponseWriter
	r     *http.Request
	form  *templates.Form
	view  templates.View
	trial templates.Trial
	// status is for a form that has faults.
	status int
}

func (t *tester) run(refresh bool) (err error) {
	ctx, body := t.r.Context(), []byte(t.form.Values.Get("robots"))
	if strings.TrimSpace(string(body)) == "" {
		t.trial.Copy, err = t.heldCopy(ctx, t.form)
	}
	if err != nil {
		return err
	}
	held := t.trial.Copy
	if held != nil {
		body = held.Robots
	}
	if err := t.computing.Run(ctx, t.Client(t.r), func() { t.try(body) }); err != nil {
		return err
	}
	if held == nil || !t.form.OK() {
		return ctx.Err()
	}
	if refresh {
		t.status = t.save(t.w, t.r, t.form, t.tools, 1, func() error { return t.refreshRobots(ctx, t.form, held.Root) })
	}
	t.trial.Wait, err = t.refreshWait(ctx, held.Root)
	t.trial.RefreshAsked = t.trial.Wait.ID != ""
	return err
}

func (t *tester) try(body []byte) {
	file := robots.Parse(body)
	change := changeIn(t.form, file, t.view)
	targets := targetsIn(t.form, t.trial.Copy, change)
	if change != (robots.Change{}) && t.form.OK() {
		t.trial.FromNothing = t.trial.Copy == nil && strings.TrimSpace(string(body)) == ""
		t.trial.Changed = rewrite(t.form, body, change, t.trial.Copy, t.view)
		body = []byte(t.trial.Changed)
		file = robots.Parse(body)
	}
	if !t.form.OK() || !t.afford(file, targets) {
		return
	}
	names := t.view.Policy.Bot.Names()
	for _, target := range targets {
		if t.r.Context().Err() != nil {
			return
		}
		t.trial.Results = append(t.trial.Results, templates.TrialResult{Target: target, Verdict: t.verdictOn(file, target)})
	}
	t.trial.Lines, t.trial.Mistakes = robots.Lines(body), file.Review(names)
	t.trial.Delay = max(file.Delay(names), t.view.Policy.Crawl.MinDelay.Std())
}

// afford refuses the form if the work is too much. One path can always be tried, as the crawler would.
func (t *tester) afford(file *robots.File, targets []string) bool {
	effort := file.Effort(t.view.Policy.Bot.Names(), targets...)
	if effort > maxEffort && len(targets) > 1 {
		t.form.Refuse("urls", "problem_too_much_work")
		return false
	}
	if effort <= freeEffort {
		return true
	}
	if wait := t.tools.Take(t.Client(t.r), 1); wait > 0 {
		t.status = web.TooMany(t.w, t.form, wait)
	}
	return t.form.OK()
}

func (t *tester) verdictOn(file *robots.File, target string) robots.Verdict {
	if t.trial.Copy != nil && t.trial.Copy.ReadAt.IsZero() {
		return robots.Verdict{} // rules that cannot be read allow nothing
	}
	return file.Check(t.view.Policy.Bot.Names(), target)
}
