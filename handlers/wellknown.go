package handlers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/identity"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

func (p *public) ownRobots(w http.ResponseWriter, _ *http.Request) {
	rules := "User-agent: *\n"
	for _, path := range []string{"/staff", "/api/", "/case/", "/*/case/", "/owner/", "/*/owner/", "/opt-out/bulk/", "/*/opt-out/bulk/", "/*?"} {
		rules += "Disallow: " + p.Frame.Base + path + "\n"
	}
	web.PlainText(w, http.StatusOK, rules)
}

func (p *public) ranges(x *web.Exchange) error {
	published := p.Policy()
	// JAFAR asks for a document that is at most a day old.
	created := p.Store.Now().Truncate(policy.Day)
	if published.At.After(created) {
		created = published.At
	}
	bots, found := published.Policy, true
	if name := x.Form.Values.Get(templates.BotField); name != "" {
		bots, found = published.Named(name)
	}
	if !found {
		return store.ErrNotFound
	}
	body, err := json.Marshal(identity.NewRanges(bots, created))
	if err != nil {
		return err
	}
	contentType := "application/jafar+json"
	if web.WantsJSON(x.R) && !strings.Contains(x.R.Header.Get("Accept"), contentType) {
		contentType = "application/json"
	}
	x.W.Header().Set("Content-Type", contentType)
	x.W.Header().Set("Cache-Control", "public, max-age=3600")
	x.W.Header().Set("Last-Modified", created.Format(http.TimeFormat))
	x.W.Header().Set("Vary", "Accept")
	_, _ = x.W.Write(body) // the client has gone
	return nil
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

func (p *public) keyDirectory(x *web.Exchange) error {
	keys, err := p.Store.Keys.SigningKeys(x.Ctx)
	if err != nil || len(keys) == 0 {
		return cmp.Or(err, store.ErrNotFound)
	}
	header, body, err := botauth.Directory(keys, p.Policy().Bot.Signature, p.Frame.URL)
	if err != nil {
		return err
	}
	maps.Copy(x.W.Header(), header)
	_, _ = x.W.Write(body) // the client has gone
	return nil
}
