// Package staff serves the console at /staff.
package staff

import (
	"net/url"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/static"
	"github.com/doorstep-bot/doorstep/store"
)

// Prefix is where the console is mounted.
const Prefix = "/staff"

const (
	rowsPerPage     = 50
	maxReasonLength = 500
	maxFormBytes    = 256 << 10
)

type server struct {
	*web.Front
	root, sheet string
	secure      bool

	guesses guesses
	// Hashing a password keeps a core busy, and known browsers do not queue behind strangers for it.
	strangersHashing, membersHashing *web.Lane
}

// New returns the console's routes, to be served with Prefix stripped.
func New(front *web.Front) chi.Router {
	address, _ := url.Parse(front.Config.ConsoleURL()) // the configuration has checked it
	s := &server{
		Front: front, root: address.Path + Prefix, secure: address.Scheme == "https",
		sheet:            front.AddAsset("console.css", web.CSS, static.Console),
		guesses:          newGuesses(front.Store.Now),
		strangersHashing: web.NewLane(1, 1),
		membersHashing:   web.NewLane(1, 1),
	}
	router := chi.NewRouter()
	router.Use(s.chooseLanguage)
	router.NotFound(front.NotFound)
	router.MethodNotAllowed(front.WrongMethod)
	router.With(front.PrivateLink).Get("/setup/{link}", s.handle(s.setupForm))
	router.With(front.PrivateLink).Post("/setup/{link}", s.handle(s.setup))
	open := router.With(front.SameOrigin)
	open.Get("/login", s.handle(s.loginForm))
	open.Post("/login", s.handle(s.login))
	s.reviewerRoutes(open.With(s.require(store.Reviewer)))
	s.adminRoutes(open.With(s.require(store.Admin)))
	return router
}

// Anyone on the staff may decide cases and make the crawler do less.
func (s *server) reviewerRoutes(r chi.Router) {
	r.Get("/", s.handle(s.overview))
	r.Post("/logout", s.handle(s.logout))
	r.Post("/pause", s.handle(s.setPaused(true)))
	r.Get("/cases", s.handle(s.queue))
	r.Get("/cases/new", s.handle(s.newCaseForm))
	r.Post("/cases/new", s.handle(s.newCase))
	r.Get("/cases/{id}", s.handle(s.showCase))
	r.Post("/cases/{id}", s.handle(s.actOnCase))
	r.Get("/exclusions", s.handle(s.exclusions))
	r.Post("/exclusions", s.handle(s.exclude))
	r.Get("/exclusions/burst", s.handle(s.burst))
	r.Get("/sites", s.handle(s.sites))
	r.Get("/sites/{site}", s.handle(s.showSite))
	r.Post("/sites/{site}", s.handle(s.actOnSite))
	r.Get("/pages/{id}", s.handle(s.showPage))
}

func (s *server) adminRoutes(r chi.Router) {
	r.Post("/resume", s.handle(s.setPaused(false)))
	r.Post("/cases/{id}/release", s.handle(s.releaseHold))
	r.Get("/exclusions/lift", s.handle(s.liftForm))
	r.Post("/exclusions/lift", s.handle(s.lift))
	r.Post("/exclusions/burst", s.handle(s.liftBurst))
	r.Get("/exclusions/import", s.handle(s.transferForm))
	r.Post("/exclusions/import", s.handle(s.upload))
	r.Post("/exclusions/import/confirm", s.handle(s.confirmImport))
	r.Get("/exclusions/import/rejected", s.handle(s.rejectedRows))
	r.Get("/exclusions/export", s.handle(s.export))
	r.Post("/sites/{site}/owner", s.handle(s.vouch))
	r.Post("/sites/{site}/wishes", s.handle(s.clearWishes))
	r.Get("/sites/{site}/links/{id}", s.handle(s.endLink))
	r.Post("/sites/{site}/links/{id}", s.handle(s.endLink))
	r.Get("/audit", s.handle(s.audit))
	r.Get("/people", s.handle(s.people))
	r.Post("/people", s.handle(s.invite))
	r.Post("/people/role", s.handle(s.setRole))
	r.Post("/people/disable", s.handle(s.disable))
	r.Get("/tokens", s.handle(s.tokens))
	r.Post("/tokens", s.handle(s.createToken))
	r.Post("/tokens/revoke", s.handle(s.revokeToken))
}
