package handlers

import (
	"encoding/json"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/owner"
	"github.com/doorstep-bot/doorstep/handlers/tools"
	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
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

func TestAToolFindsEverythingFromTheURLInAUserAgent(t *testing.T) {
	const home = "https://example.org/bot"
	r := newRig(t, func(c *config.Config) { c.Server.PublicURL = home })
	for _, page := range []string{"/bot", "/bot/de/", "/bot/bots/DoorstepBot"} {
		r.Want(r.Get(page), 200,
			`<link rel="describedby" type="application/json" href="`+home+`/bots.json">`,
			`<link rel="service-desc" type="application/json" href="`+home+`/openapi.json">`,
			`<link rel="search" href="`+home+`/status">`,
			`<link rel="create-form" href="`+home+`/opt-out">`)
	}
	var members map[string]json.RawMessage
	testbed.Must(t, json.Unmarshal([]byte(r.Get("/bot/bots.json").Body), &members))
	for name, path := range map[string]string{
		"opt_out_url": "/opt-out", "bulk_opt_out_url": "/opt-out/bulk", "record_url": "/opt-out/record",
		"status_url": "/status", "openapi_url": "/openapi.json",
	} {
		testbed.Equal(t, name, string(members[name]), `"`+home+path+`"`)
		r.Want(r.Get(home+path), 200)
	}
}
