package tools

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func TestAReceiptOutlivesItsKeyAndItsOptOut(t *testing.T) {
	r := newRig(t, nil)
	r.OptOut("a.test")
	receipt, oldKey := r.Get("/receipt?site=a.test").Body, r.Get("/receipt-keys").Body
	testbed.Must(t, r.Store.Keys.RotateReceiptKey(r.Context(), audit.By{}))
	_, _, err := r.Store.Lift(r.Context(), exclusion.Lift{Rule: site.Site("a.test").Rule(), Sources: exclusion.Sources}, audit.By{})
	testbed.Must(t, err)
	r.Clock.Advance(5 * 365 * 24 * time.Hour)

	r.Want(r.Get("/receipt?site=a.test"), 404)
	_, older, _ := strings.Cut(r.Get("/receipt-keys").Body, "\n")
	testbed.Equal(t, "the keys after the current one", older, oldKey)
	check := func(text string) webtest.Reply { return r.Post("/receipt/check", url.Values{"receipt": {text}}) }
	good := check(" " + strings.ReplaceAll(receipt, "\n", "\r\n"))
	r.WantText(good, 200, "We signed this", "does not show what is true today", "was replaced on", "site: a.test")
	r.Want(good, 200, "/status?site=a.test")
	r.WantText(check(strings.Replace(receipt, "a.test", "b.test", 1)), 422, "changed since it was signed")
	r.WantText(check(receipt[:40]), 422, "not a whole signed receipt")
	r.WantText(check(""), 422, "Choose the receipt’s file")
	r.WantText(check(strings.Replace(receipt, "— ", "— other.", 1)), 422, "not signed with any of our keys")
}
