package handlers

import (
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/owner"
	"github.com/doorstep-bot/doorstep/handlers/tools"
	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
)

// Every rig checks its answers against the document, and package web the fields.
func TestTheRoutesAreThoseThatAreDescribed(t *testing.T) {
	for name, submissions := range map[string]bool{"with submissions": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(c *config.Config) { c.Server.Submissions = submissions })
			var router chi.Router
			handler := New(r.Front, owner.Routes, tools.Routes, func(_ *web.Front, whole chi.Router) { router = whole })
			r.Description(handler).CheckRoutes(t, router)
		})
	}
}

func TestTheDescriptionNamesThePublicURL(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.PublicURL = "https://example.org/bot" })
	for _, path := range []string{"/bot/openapi.json", "/openapi.json", "/bot/de/openapi.json"} {
		r.Want(r.Get(path), 200, `"servers":[{"url":"https://example.org/bot"}]`)
	}
}
