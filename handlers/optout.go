package handlers

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// optOutForm shows what posting its query would ask, and never saves.
func (p *public) optOutForm(w http.ResponseWriter, r *http.Request) {
	view, form := p.FormView(r), templates.Form{Values: r.URL.Query()}
	form.Values.Del(templates.UndoField) // whoever wrote the link must not know the token
	if form.Values.Has("site") {
		if _, question := readOptOut(&form); question != nil {
			p.Render(w, r, http.StatusOK, templates.Ask(view, form, question))
			return
		}
	}
	p.Render(w, r, http.StatusOK, templates.OptOut(view, form))
}

func (p *public) optOut(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	if web.WantsJSON(r) {
		p.optOutInJSON(w, r, form)
		return
	}
	linked := maps.Clone(form.Values)
	linked.Del(templates.UndoField)
	view := p.LookUpView(r, linked)
	request, question := readOptOut(&form)
	if question != nil {
		p.Render(w, r, http.StatusUnprocessableEntity, templates.Ask(view, form, question))
		return
	}
	status := p.Save(w, r, &form, p.optOuts, len(request.Rules), func() error {
		_, err := p.Store.Stop(r.Context(), request)
		return err
	})
	if !form.OK() {
		p.Render(w, r, status, templates.OptOut(view, form))
		return
	}
	query := url.Values{"site": templates.Targets(request.Rules), templates.UndoField: {string(request.Undo)}, templates.UseField: web.UsesInQuery(request.Uses)}
	web.SeeOther(w, r, view.Link("/opt-out/done?"+query.Encode()))
}

// readOptOut returns what the HTML form asks to stop, or else the question that
// must be answered first. A form with a mistake has no question.
func readOptOut(form *templates.Form) (request store.OptOuts, question []intent.Entry) {
	entries := entriesIn(form)
	request.Uses = web.Uses(form)
	if !form.OK() {
		return request, nil
	}
	// All answers to one question share a token, so that going Back and choosing again replaces the first.
	if request.Undo = secret.Token(form.Values.Get(templates.UndoField)); !request.Undo.IsWellFormed() {
		request.Undo = secret.New()
	}
	for i, entry := range entries {
		field := templates.ChoiceField(i)
		choice, settled := chosenOf(entry, form.Values.Get(field))
		if !settled {
			question = entries
			form.Values.Set(templates.UndoField, string(request.Undo))
		}
		if !settled && form.Values.Has(templates.AnsweredField) {
			form.Refuse(field, "problem_choose")
		}
		request.Rules = appendNew(request.Rules, choice.Rules)
		for _, other := range entry.Choices {
			request.Instead = appendNew(request.Instead, other.Rules)
		}
	}
	if question == nil && len(request.Rules) == 0 {
		form.RefuseAddress("site", "", site.Empty) // every entry was left out
	}
	return request, question
}

func entriesIn(form *templates.Form) []intent.Entry {
	typed := strings.Join(form.Values["site"], "\n")
	entries := intent.Read(typed, site.Scope(form.Values.Get("scope")))
	// Answers are numbers, so a question is always put and read without a scope.
	if form.Values.Has(templates.AnsweredField) || slices.ContainsFunc(entries, func(entry intent.Entry) bool { return entry.Doubt != intent.NoDoubt }) {
		entries = intent.Read(typed, "")
	}
	for _, entry := range entries {
		if entry.Err != nil {
			form.RefuseAddress("site", entry.Typed, entry.Err)
		}
	}
	return entries
}

func chosenOf(entry intent.Entry, answer string) (choice intent.Choice, settled bool) {
	if entry.Doubt == intent.NoDoubt {
		return entry.Choices[0], true
	}
	number, err := strconv.Atoi(answer)
	if err != nil || number < 0 || number >= len(entry.Choices) {
		return intent.Choice{}, answer == templates.LeaveOut
	}
	return entry.Choices[number], true
}

func appendNew(rules, more []site.Rule) []site.Rule {
	for _, rule := range more {
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

type stopped struct {
	Site  site.Site   `json:"site"`
	Path  string      `json:"path,omitempty"`
	Since time.Time   `json:"since"`
	Uses  []usage.Use `json:"uses,omitempty"`
}

// optOutInJSON takes a program's list at its word, and asks no questions.
func (p *public) optOutInJSON(w http.ResponseWriter, r *http.Request, form templates.Form) {
	var rules []site.Rule
	if scope := site.Scope(form.Values.Get("scope")); scope == site.ScopePrefix {
		rules = web.Rules(&form, "site", intent.Section)
	} else {
		for _, name := range web.Sites(&form, "site", scope == site.ScopeSite) {
			rules = append(rules, name.Rule())
		}
	}
	uses := web.Uses(&form)
	var since []time.Time
	status := p.Save(w, r, &form, p.optOuts, len(rules), func() (err error) {
		since, err = p.Store.Stop(r.Context(), store.OptOuts{Rules: rules, Uses: uses})
		return err
	})
	if !form.OK() {
		web.JSON(w, status, web.Faults{Errors: form.Faults})
		return
	}
	var sites []stopped
	for i, rule := range rules {
		sites = append(sites, stopped{Site: rule.Site, Path: rule.Path, Since: since[i].Truncate(time.Second), Uses: uses.Limited()})
	}
	web.JSON(w, http.StatusOK, map[string][]stopped{"sites": sites})
}
