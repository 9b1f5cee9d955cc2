package handlers

import (
	"net/url"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func TestAReceiptSaysOnlyWhatAnyoneMayKnow(t *testing.T) {
	r := newRig(t, webtest.Lab)
	r.WantText(r.Get("/receipt?site=a.test"), 404, "We hold no opt-out")
	r.Want(r.Get("/receipt?site=co.uk"), 422)
	r.Want(r.Follow(r.Post("/opt-out", url.Values{"site": {"www.a.test"}, "use": {"train-ai"}})), 200, "/receipt?site=a.test")
	r.Clock.Advance(time.Hour)
	r.OptOut("a.test")
	standing, err := r.Store.Exclusions.Standing(r.Context(), "a.test")
	testbed.Must(t, err)
	receipt := r.Get("/receipt?site=https://WWW.a.test/we-admit-it")
	r.Want(receipt, 200, "site: a.test\n", "refused: search ai-use archive research, since "+statement.Time(standing.Since),
		"refused: train-ai, since "+statement.Time(standing.RefusedUses[2]))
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
	_, err = r.Store.Exclusions.Exclude(r.Context(), []site.Rule{{Scope: site.ScopePrefix, Site: "b.test", Path: "/jane"}, {Scope: site.ScopeURL, Site: "b.test", Path: "/"}}, usage.Everything, exclusion.FromCase, audit.By{})
	testbed.Must(t, err)
	r.Want(r.Get("/receipt?site=b.test/jane"), 404)
	r.Want(r.Get("/receipt?site=b.test"), 404)
}
