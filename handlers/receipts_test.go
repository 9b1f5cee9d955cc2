package handlers

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store"
)

func TestAReceiptSaysOnlyWhatAnyoneMayKnow(t *testing.T) {
	r := newRig(t, webtest.Lab)
	r.wantText(r.Get("/receipt?site=a.test"), 404, "We hold no opt-out")
	r.Want(r.Get("/receipt?site=co.uk"), 422)
	r.Want(r.Follow(r.Post("/opt-out", url.Values{"site": {"www.a.test"}, "use": {"train-ai"}})), 200, "/receipt?site=a.test")
	r.Clock.Advance(time.Hour)
	r.optOut("a.test")
	standing, err := r.Store.Standing(r.Context(), "a.test")
	testbed.Must(t, err)
	receipt := r.Get("/receipt?site=https://WWW.a.test/we-admit-it")
	r.Want(receipt, 200, "site: a.test\n", "refused: search ai-use archive research, since "+statement.Time(standing.Since),
		"refused: train-ai, since "+statement.Time(standing.Refusals[2]))
	testbed.Lacks(t, receipt.Body, "admit")

	r.Post("/opt-out", url.Values{"site": {"b.test/~anna"}, "scope": {"prefix"}})
	r.Want(r.Get("/status?site=b.test/~anna"), 200, "/receipt?site=b.test%2F~anna")
	r.Want(r.Get("/receipt?site=b.test/~anna/cv"), 200, "site: b.test\nsection: /~anna\nrefused: every use, since")
	r.Post("/opt-out", url.Values{"site": {"a.test/blog"}, "scope": {"prefix"}})
	testbed.Lacks(t, r.Get("/receipt?site=a.test/blog").Body, "section")
	for section, use := range map[string]string{"c.test/blog": "archive", "c.test/blog/a": "train-ai"} {
		r.Post("/opt-out", url.Values{"site": {section}, "scope": {"prefix"}, "use": {use}})
	}
	r.Want(r.Get("/receipt?site=c.test/blog/a/x"), 200, "section: /blog/a\n", "applies to: Trainer\n")
	testbed.Contains(t, r.Get("/status?site=c.test/blog/a/x").Text(), "Covered c.test/blog/a and")
	_, err = r.Store.Exclude(r.Context(), []site.Rule{{Scope: site.ScopePrefix, Site: "b.test", Path: "/jane"}, {Scope: site.ScopeURL, Site: "b.test", Path: "/"}}, store.FromCase, store.By{})
	testbed.Must(t, err)
	r.Want(r.Get("/receipt?site=b.test/jane"), 404)
	r.Want(r.Get("/receipt?site=b.test"), 404)
}

func TestAReceiptOutlivesItsKeyAndItsOptOut(t *testing.T) {
	r := newRig(t, nil)
	r.optOut("a.test")
	receipt, oldKey := r.Get("/receipt?site=a.test").Body, r.Get("/receipt-keys").Body
	testbed.Must(t, r.Store.RotateReceiptKey(r.Context(), store.By{}))
	_, _, err := r.Store.Lift(r.Context(), site.Site("a.test").Rule(), store.Sources, store.By{})
	testbed.Must(t, err)
	r.Clock.Advance(5 * 365 * 24 * time.Hour)

	r.Want(r.Get("/receipt?site=a.test"), 404)
	_, older, _ := strings.Cut(r.Get("/receipt-keys").Body, "\n")
	testbed.Equal(t, "the keys after the current one", older, oldKey)
	check := func(text string) webtest.Reply { return r.Post("/receipt/check", url.Values{"receipt": {text}}) }
	good := check(" " + strings.ReplaceAll(receipt, "\n", "\r\n"))
	r.wantText(good, 200, "We signed this", "does not show what is true today", "was replaced on", "site: a.test")
	r.Want(good, 200, "/status?site=a.test")
	r.wantText(check(strings.Replace(receipt, "a.test", "b.test", 1)), 422, "changed since it was signed")
	r.wantText(check(receipt[:40]), 422, "not a whole signed receipt")
	r.wantText(check(""), 422, "Choose the receipt’s file")
	r.wantText(check(strings.Replace(receipt, "— ", "— other.", 1)), 422, "not signed with any of our keys")
}
