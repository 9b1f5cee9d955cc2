package handlers

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/identity"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/templates"
)

func (p *public) ownRobots(w http.ResponseWriter, _ *http.Request) {
	rules := "User-agent: *\n"
	for _, path := range []string{"/staff", "/api/", "/case/", "/*/case/", "/owner/", "/*/owner/", "/*?"} {
		rules += "Disallow: " + p.Frame.Base + path + "\n"
	}
	web.PlainText(w, http.StatusOK, rules)
}

func (p *public) ranges(w http.ResponseWriter, r *http.Request) {
	published := p.Policy()
	// JAFAR asks for a document that is at most a day old.
	created := p.Store.Now().Truncate(policy.Day)
	if published.At.After(created) {
		created = published.At
	}
	bots, found := published.Policy, true
	if name := r.URL.Query().Get(templates.BotField); name != "" {
		bots, found = published.Named(name)
	}
	if !found {
		p.NotFound(w, r)
		return
	}
	body, err := json.Marshal(identity.NewRanges(bots, created))
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	contentType := "application/jafar+json"
	if web.WantsJSON(r) && !strings.Contains(r.Header.Get("Accept"), contentType) {
		contentType = "application/json"
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "public, max-age=3600")
	w.Header().Set("Last-Modified", created.Format(http.TimeFormat))
	w.Header().Set("Vary", "Accept")
	_, _ = w.Write(body) // the client has gone
}

func (p *public) securityTxt(w http.ResponseWriter, _ *http.Request) {
	var text strings.Builder
	if contact := p.Policy().Bot.Contact; contact != "" {
		fmt.Fprintf(&text, "Contact: mailto:%s\n", contact)
	}
	fmt.Fprintf(&text, "Contact: %s/report?kind=security\nExpires: %s\nPreferred-Languages: %s\n",
		p.Frame.URL, p.Store.Now().Truncate(policy.Day).Add(180*policy.Day).Format(time.RFC3339), p.Frame.Catalog.Printers[0].Tag)
	web.PlainText(w, http.StatusOK, text.String())
}

func (p *public) keyDirectory(w http.ResponseWriter, r *http.Request) {
	keys, err := p.Store.Keys.SigningKeys(r.Context())
	if err == nil && len(keys) == 0 {
		p.NotFound(w, r)
		return
	}
	var header http.Header
	var body []byte
	if err == nil {
		header, body, err = botauth.Directory(keys, p.Policy().Bot.Signature, p.Frame.URL)
	}
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	maps.Copy(w.Header(), header)
	_, _ = w.Write(body) // the client has gone
}
