// Package handlers serves the public pages.
package handlers

import (
	"io"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/doorstep-bot/doorstep/internal/botauth"
	"github.com/doorstep-bot/doorstep/internal/identity"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

type public struct {
	*web.Front
	homePages             sync.Map
	optOuts, cases, tools *web.Limiter[netip.Prefix]
}

// New returns the public routes, each also under /LANG.
func New(front *web.Front) http.Handler {
	p := &public{Front: front}
	p.optOuts, p.cases = p.hourly(front.Config.Server.OptOutsPerHour), p.hourly(front.Config.Cases.PerHour)
	p.tools = p.hourly(front.Config.Server.ToolsPerHour)

	router := chi.NewRouter()
	router.Use(middleware.GetHead)
	router.NotFound(front.NotFound)
	router.MethodNotAllowed(front.WrongMethod)
	router.Get("/", p.home)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { plainText(w, http.StatusOK, "ok\n") })
	router.Get("/readyz", p.ready)
	router.Get("/robots.txt", p.ownRobots)
	router.Get(identity.RangesPath, p.ranges)
	router.Get("/.well-known/security.txt", p.securityTxt)
	router.Get(botauth.DirectoryPath, p.keyDirectory)
	router.Group(func(forms chi.Router) {
		forms.Use(front.SameOrigin)
		forms.Get("/opt-out", p.optOutForm)
		forms.Post("/opt-out", p.optOut)
		forms.Get("/opt-out/done", p.optedOut)
		forms.Get("/status", p.status)
		forms.Get("/takedown", p.caseForm(templates.Takedown))
		forms.Post("/takedown", p.openCase(templates.Takedown, store.Takedown))
		forms.Get("/report", p.caseForm(templates.Report))
		forms.Post("/report", p.openCase(templates.Report, store.ReportKinds...))
		if front.Config.Policy().IsBuiltIn() {
			forms.Get("/robots-test", p.testRobots)
			forms.Post("/robots-test", p.testRobots)
		}
		forms.Get("/verify", p.verify)
		forms.Post("/verify", p.verify)
		forms.Get("/owner", p.ownerForm)
		forms.Post("/owner", p.startProof)
		if front.Config.Server.Submissions {
			forms.Get("/submit", p.submitForm)
			forms.Post("/submit", p.submit)
		}
	})
	router.Group(func(private chi.Router) {
		private.Use(front.PrivateLink)
		private.Get("/case/{link}", p.showCase)
		private.Post("/case/{link}", p.replyToCase)
		private.Get("/owner/{link}", p.showOwner)
		private.Post("/owner/{link}", p.actAsOwner)
	})
	return front.StripLanguage(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The bot page is most of the traffic, and routing would copy each request.
		if r.URL.Path == "/" && r.Method == http.MethodGet {
			p.home(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	}))
}

func (p *public) hourly(limit int) *web.Limiter[netip.Prefix] {
	return web.NewLimiter[netip.Prefix](limit, time.Hour, p.Store.Now)
}

func (p *public) ready(w http.ResponseWriter, r *http.Request) {
	if err := p.Store.Ping(r.Context()); err != nil {
		p.LogFailure(r, err)
		plainText(w, http.StatusServiceUnavailable, "the store does not answer\n")
		return
	}
	plainText(w, http.StatusOK, "ok\n")
}

func plainText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // the client has gone
}

// save does what a form asks, unless the form has faults or the client is past
// its limit. If the form has faults afterwards, the result is the status for them.
func (p *public) save(w http.ResponseWriter, r *http.Request, form *templates.Form, limit *web.Limiter[netip.Prefix], cost int, do func() error) int {
	if !form.OK() {
		return http.StatusUnprocessableEntity
	}
	client := p.Client(r)
	if wait := limit.Take(client, cost); wait > 0 {
		return web.TooMany(w, form, wait)
	}
	if err := do(); err != nil {
		limit.Refund(client, cost)
		return p.NotSaved(r, form, err)
	}
	return http.StatusUnprocessableEntity
}

// readEither reads a look-up's fields from a posted form, or else from the query.
func (p *public) readEither(w http.ResponseWriter, r *http.Request, limit int64) (templates.Form, bool) {
	if r.Method == http.MethodPost {
		return p.ReadForm(w, r, limit)
	}
	return templates.Form{Values: r.URL.Query()}, true
}
