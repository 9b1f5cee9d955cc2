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

	"github.com/doorstep-bot/doorstep/internal/web"
)

type public struct {
	*web.Front
	homePages sync.Map
	optOuts   *web.Limiter[netip.Prefix]
}

// New returns the public routes, each also under /LANG.
func New(front *web.Front) http.Handler {
	p := &public{Front: front}
	p.optOuts = p.hourly(front.Config.Server.OptOutsPerHour)

	router := chi.NewRouter()
	router.Use(middleware.GetHead)
	router.NotFound(front.NotFound)
	router.MethodNotAllowed(front.WrongMethod)
	router.Get("/", p.home)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { plainText(w, http.StatusOK, "ok\n") })
	router.Get("/readyz", p.ready)
	router.Group(func(forms chi.Router) {
		forms.Use(front.SameOrigin)
		forms.Get("/opt-out", p.optOutForm)
		forms.Post("/opt-out", p.optOut)
		forms.Get("/opt-out/done", p.optedOut)
		forms.Get("/status", p.status)
	})
	return front.StripLanguage(router)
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
