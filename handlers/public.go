// Package handlers serves the public pages.
package handlers

import (
	"io"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/identity"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

type public struct {
	*web.Front
	policyPages           sync.Map
	pagesPolicy           atomic.Pointer[store.Published] // the one that they were rendered from
	optOuts, cases, tools *web.Limiter[netip.Prefix]
	checks                *web.Limiter[checker]
	computing             *web.Lane
}

// New returns the public routes, each also under /LANG.
func New(front *web.Front) http.Handler {
	p := &public{Front: front, computing: web.NewComputeLane()}
	p.optOuts, p.cases = p.hourly(front.Config.Server.OptOutsPerHour), p.hourly(front.Config.Cases.PerHour)
	p.tools = p.hourly(front.Config.Server.ToolsPerHour)
	p.checks = web.NewLimiter[checker](promptChecksPerClient, policy.Day, front.Store.Now)

	router := chi.NewRouter()
	router.Use(middleware.GetHead)
	router.NotFound(front.NotFound)
	router.MethodNotAllowed(front.WrongMethod)
	router.Get("/", p.home)
	router.Get("/bots/{name}", p.botPage)
	router.Get("/bots.json", p.botsInJSON)
	router.Get("/changes", p.changes)
	router.Get("/changes.atom", p.changesFeed)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { plainText(w, http.StatusOK, "ok\n") })
	router.Get("/readyz", p.ready)
	router.Get("/robots.txt", p.ownRobots)
	router.Get(identity.RangesPath, p.ranges)
	router.Get("/.well-known/security.txt", p.securityTxt)
	router.Get(botauth.DirectoryPath, p.keyDirectory)
	router.Get("/receipt-keys", p.receiptKeys)
	router.With(front.SameOrigin).Group(p.formRoutes)
	router.With(front.PrivateLink).Group(p.privateRoutes)
	return front.StripLanguage(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The bot page is most of the traffic, and routing would copy each request.
		if r.URL.Path == "/" && r.Method == http.MethodGet {
			p.home(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	}))
}

func (p *public) formRoutes(r chi.Router) {
	// These report the present state, so Back must ask again.
	r.Get("/opt-out/done", p.optedOut)
	r.Get("/status", p.status)
	r.Get("/receipt", p.receipt)
	if p.Config.Server.Submissions {
		r.Get("/submit/status", p.submission)
	}

	r = r.With(keepForBack)
	r.Get("/opt-out", p.optOutForm)
	r.Post("/opt-out", p.optOut)
	r.Post("/opt-out/undo", p.undo)
	// A large form comes back several times as large if it is refused.
	const largeAtOnce = 2
	large := r.With(p.LargeInLane(web.NewLane(largeAtOnce, 1)))
	r.Get("/takedown", p.caseForm(templates.Takedown))
	large.With(p.OnlyOnce(maxCaseBytes)).Post("/takedown", p.openCase(templates.Takedown, store.Takedown))
	r.Get("/report", p.caseForm(templates.Report))
	large.With(p.OnlyOnce(maxCaseBytes)).Post("/report", p.openCase(templates.Report, store.ReportKinds...))
	p.toolRoutes(large, "/robots-test", p.ifThereIsATester(p.testRobots))
	p.toolRoutes(large, "/verify", p.verify)
	r.Get("/receipt/check", p.receiptForm)
	large.Post("/receipt/check", p.checkReceipt)
	r.Get("/owner", p.ownerForm)
	r.With(p.OnlyOnce(web.MaxFormBytes)).Post("/owner", p.startProof)
	if p.Config.Server.Submissions {
		r.Get("/submit", p.submitForm)
		r.With(p.OnlyOnce(web.MaxFormBytes)).Post("/submit", p.submit)
	}
}

// ifThereIsATester decides for each request, since an inspecting proxy may start at any time.
func (p *public) ifThereIsATester(tester http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !p.Policy().HasTester() {
			p.Fail(w, r, store.ErrNotFound)
			return
		}
		tester(w, r)
	}
}

// toolRoutes is for a look-up whose question or answer can be large.
func (p *public) toolRoutes(r chi.Router, path string, tool http.HandlerFunc) {
	const atOnce, perClient = 16, 4
	r = r.With(p.InLane(web.NewLane(atOnce, perClient)))
	r.Get(path, tool)
	r.Post(path, tool)
}

func (p *public) privateRoutes(r chi.Router) {
	r.Get("/case/{link}", p.showCase)
	r.With(keepForBack).Post("/case/{link}", p.replyToCase)
	r.Get("/owner/{link}", p.showOwner)
	r.With(keepForBack, p.OnlyOnce(web.MaxFormBytes)).Post("/owner/{link}", p.actAsOwner)
	r.Get("/owner/feed/{key}", p.ownerFeed)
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
