package tools

import (
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/templates"
)

// changeIn reads the change that the form asks to have made in a file. It is zero for none.
func changeIn(form *templates.Form, file *robots.File, view templates.View) robots.Change {
	if form.Values.Get("change") == "" && strings.TrimSpace(form.Values.Get("folder")) == "" {
		return robots.Change{}
	}
	switch web.Choice(form, "change", templates.RobotsChanges) {
	case templates.BlockAll:
		return robots.Change{Disallow: "/"}
	case templates.BlockFolder:
		return robots.Change{Disallow: folderIn(form)}
	case templates.SlowDown:
		numbers := templates.Form{Values: form.Values}
		delay, present := web.Limits(&numbers).Delay, leastDelay(view.Policy.Policy, file)
		if !numbers.OK() || delay <= present {
			form.Refuse("delay", "problem_not_slower", phrase.Span("Time", present), phrase.Number("Most", web.LongestDelay))
		}
		return robots.Change{Delay: delay}
	}
	return robots.Change{}
}

func folderIn(form *templates.Form) string {
	typed := strings.TrimSpace(form.Values.Get("folder"))
	folder, err := site.ParseTarget(typed)
	switch {
	case err != nil, folder == "/", strings.Contains(typed, "#"), intent.IsSeveralPaths(typed):
		form.Refuse("folder", "problem_path")
	case !strings.ContainsAny(folder[strings.LastIndexByte(folder, '/'):], ".?*$"):
		return strings.TrimSuffix(folder, "/") + "/" // or /blog would close /blogroll too
	}
	return folder
}

func rewrite(form *templates.Form, body []byte, change robots.Change, held *frontier.Origin, view templates.View) string {
	changed, err := robots.Rewrite(body, view.Policy.Bot.Name, change)
	if err != nil || held != nil && held.ReadAt.IsZero() {
		form.Refuse("robots", "problem_cannot_rewrite", phrase.Bytes("Size", robots.MaxBytes))
	}
	return changed
}
