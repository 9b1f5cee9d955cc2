// Package handlers serves the bot page, the opt-out and the requesters' side of cases.
package handlers

import (
	"cmp"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/identity"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/store/policies"
	"github.com/doorstep-bot/doorstep/templates"
)

type public struct {
	*web.Front
	policyPages    sync.Map
	pagesPolicy    atomic.Pointer[policies.Published] // the one that they were rendered from
	optOuts, cases *web.Limiter[netip.Prefix]
}

// New returns the public routes with those that others add, each also under /LANG.
func New(front *web.Front, others ...func(*web.Front, chi.Router)) http.Handler {
	p := &public{
		Front:   front,
		optOuts: front.Hourly(front.Config.Server.OptOutsPerHour),
		cases:   front.Hourly(front.Config.Cases.PerHour),
	}
	router := chi.NewRouter()
	router.Use(middleware.GetHead, web.AllowAnyOrigin("/status", "/bots.json"))
	router.NotFound(front.NotFound)
	router.MethodNotAllowed(front.WrongMethod)
	router.With(p.SameOrigin).Get("/", p.home)
	router.With(p.SameOrigin).Get("/bots/{name}", p.botPage)
	router.Get("/bots.json", p.botsInJSON)
	router.Get("/openapi.json", p.description().ServeHTTP)
	router.Get("/changes", p.changes)
	router.Get("/changes.atom", p.changesFeed)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { web.PlainText(w, http.StatusOK, "ok\n") })
	router.Get("/readyz", p.ready)
	router.Get("/robots.txt", p.ownRobots)
	router.Get(identity.RangesPath, p.Handle(p.ranges))
	router.Get("/.well-known/security.txt", p.securityTxt)
	router.Get(botauth.DirectoryPath, p.Handle(p.keyDirectory))
	p.statusListRoute(router)
	p.formRoutes(router)
	p.bulkRoutes(router)
	for _, addRoutes := range others {
		addRoutes(front, router)
	}
	routes := front.SwitchLanguage(router)
	return front.StripLanguage(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The bot page is most of the traffic, and routing would copy each request.
		if r.URL.Path == "/" && r.Method == http.MethodGet {
			p.home(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
}

func (p *public) formRoutes(r chi.Router) {
	// These report the present state, so Back must ask again.
	present := r.With(p.SameOrigin)
	present.Get(confirmationPath, p.Handle(p.optedOut))
	present.Get("/status", p.Handle(p.status))
	present.Get("/receipt", p.Handle(p.receipt))

	forms := r.With(p.SameOrigin, web.KeepForBack)
	forms.Get("/opt-out", p.Handle(p.optOutForm))
	forms.With(p.pointToBulkIfLarge).Post("/opt-out", p.Handle(p.optOut))
	forms.Post("/opt-out/undo", p.HandleUpTo(maxCaseBytes, p.undo))
	forms.Get("/takedown", p.caseForm(templates.Takedown))
	forms.Get("/report", p.caseForm(templates.Report))

	opening := forms.With(p.LargeInLane, p.OnlyOnce(maxCaseBytes))
	opening.Post("/takedown", p.openCase(templates.Takedown, onlyTakedown))
	opening.Post("/report", p.openCase(templates.Report, cases.ReportKinds))

	private := r.With(p.PrivateLink)
	private.Get("/case/{link}", p.withCase(p.showCase))
	private.With(web.KeepForBack).Post("/case/{link}", p.withCase(p.replyToCase))
}

func (p *public) ready(w http.ResponseWriter, r *http.Request) {
	err := cmp.Or(p.Store.Exclusions.Ping(r.Context()), p.Store.Exclusions.Ready(r.Context()))
	if err != nil {
		p.LogFailure(r, err)
		web.PlainText(w, http.StatusServiceUnavailable, "the store does not answer, or cannot take an opt-out\n")
		return
	}
	web.PlainText(w, http.StatusOK, "ok\n")
}
