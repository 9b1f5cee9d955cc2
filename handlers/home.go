package handlers

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/netip"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/identity"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/policies"
	"github.com/doorstep-bot/doorstep/templates"
)

type pageKey struct {
	place, tag, prefix string
	policy             *policies.Published
}

// servePolicyPage renders a page once for each language, until the policy or what the proxies enforce changes.
// Its place in the view must be one of a few, since each is kept.
func (p *public) servePolicyPage(w http.ResponseWriter, r *http.Request, view templates.View, contentType string, render templ.ComponentFunc) {
	key := pageKey{place: view.Here + view.Query, tag: view.Tag, prefix: view.Prefix, policy: view.Whole()}
	cached, _ := p.policyPages.Load(key)
	page, found := cached.(web.Page)
	if !found {
		var body bytes.Buffer
		if err := render(context.WithoutCancel(r.Context()), &body); err != nil {
			p.Fail(w, r, err)
			return
		}
		page = web.NewPage(body.Bytes(), view.Ticket, http.Header{
			"Content-Type": {contentType}, "Content-Language": {view.Tag}, "Cache-Control": {"no-cache"}, "Vary": {"Accept-Language"},
			"Link": {"<" + view.URL + identity.RangesPath + `>; rel="client-ranges"`},
		})
		if p.pagesPolicy.Swap(key.policy) != key.policy {
			p.policyPages.Clear()
		}
		p.policyPages.Store(key, page)
	}
	page(w, r, view.Ticket)
}

func (p *public) home(w http.ResponseWriter, r *http.Request) { p.serveHome(w, r, p.View(r)) }

func (p *public) serveHome(w http.ResponseWriter, r *http.Request, view templates.View) {
	if len(view.Draft) > 0 {
		p.Render(w, r, http.StatusOK, templates.Home(view))
		return
	}
	p.servePolicyPage(w, r, view, web.HTML, func(ctx context.Context, out io.Writer) error {
		return templates.Home(view).Render(ctx, out)
	})
}

// botPage is one bot's own, under any name that it has or had.
func (p *public) botPage(w http.ResponseWriter, r *http.Request) {
	view := p.View(r)
	bot, found := view.Policy.Named(chi.URLParam(r, "name"))
	if !found {
		p.NotFound(w, r)
		return
	}
	view.Here = bot.Bot.Path()
	p.serveHome(w, r, view.As(bot))
}

type botsAnswer struct {
	Operator   string      `json:"operator,omitempty"`
	Contact    string      `json:"contact,omitempty"`
	OptOutURL  string      `json:"opt_out_url"`
	BulkURL    string      `json:"bulk_opt_out_url"`
	RecordURL  string      `json:"record_url"`
	StatusURL  string      `json:"status_url"`
	OpenAPIURL string      `json:"openapi_url"`
	Version    int64       `json:"policy_version"`
	Bots       []botAnswer `json:"bots"`
}

type botAnswer struct {
	Name        string         `json:"name"`
	UserAgent   string         `json:"user_agent,omitempty"`
	Uses        []usage.Use    `json:"uses"`
	URL         string         `json:"url"`
	FormerNames []string       `json:"former_names,omitempty"`
	Purpose     policy.Words   `json:"purpose,omitempty"`
	IPRanges    []netip.Prefix `json:"ip_ranges"`
	ReverseDNS  string         `json:"reverse_dns,omitempty"`
	// Promises has the sentences in the reader's language, by their names.
	Promises map[string]string `json:"promises"`
}

func (p *public) botsInJSON(w http.ResponseWriter, r *http.Request) {
	view := p.View(r)
	answer := botsAnswer{
		Operator:   view.Policy.Bot.Operator,
		Contact:    view.Policy.Bot.Contact,
		OptOutURL:  view.URL + "/opt-out",
		BulkURL:    view.URL + templates.BulkPath,
		RecordURL:  view.URL + templates.RecordPath,
		StatusURL:  view.URL + "/status",
		OpenAPIURL: view.URL + "/openapi.json",
		Version:    view.Policy.Version,
	}
	for _, each := range view.Policy.Each() {
		bot := botAnswer{
			Name:        each.Bot.Name,
			UserAgent:   each.KnownUserAgent(view.URL),
			Uses:        append([]usage.Use{}, each.Bot.Uses...),
			URL:         view.URL + each.Bot.Path(),
			FormerNames: each.Bot.FormerNames,
			Purpose:     each.Bot.Purpose,
			IPRanges:    append([]netip.Prefix{}, each.Bot.IPRanges...),
			ReverseDNS:  string(each.Bot.ReverseDNS),
			Promises:    map[string]string{},
		}
		for _, promise := range each.Promises() {
			bot.Promises[promise.Name] = view.Say(promise.Phrase)
		}
		answer.Bots = append(answer.Bots, bot)
	}
	web.JSON(w, http.StatusOK, answer)
}
