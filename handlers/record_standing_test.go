package handlers

import (
	"net/url"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const saidSo = "The site itself has said no"

// publish replaces the TXT records at a site's record name, and has them checked.
func (r rig) publish(name string, texts ...string) {
	r.Helper()
	r.DNS.SetTexts("_doorstep."+name, texts...)
	r.Want(r.Get("/opt-out/record?site="+name), 200)
}

func TestTheStatusAndTheReceiptNameARecord(t *testing.T) {
	r := newRig(t, nil)
	r.publish("a.test", "v=doorstep1; refuse=all; subdomains=yes")
	for _, name := range []string{"a.test", "shop.a.test", "a.test/blog"} {
		status := r.Get("/status?site=" + name)
		r.WantText(status, 200, saidSo, "Because of the DNS record they get deleted after")
		testbed.Lacks(t, status.Text(), "Lift this", "deletes nothing")
		r.Want(r.Get("/status?site="+name, wantJSON), 200, `"dns_record":{"since"`, `"delete_at"`)
		receipt := r.Get("/receipt?site=" + name)
		r.Want(receipt, 200, "\nrefused: every use, since", "\nrefused by DNS record: every use, since")
		r.WantText(r.Post("/receipt/check", url.Values{"receipt": {receipt.Body}}), 200, "We signed this", "Refused by the site’s own DNS record")
	}
	r.WantText(r.Press(r.Get("/status?site=a.test"), "Check the record now", nil), 200, "it says what you chose")
	r.Clock.Advance(r.Front.Config.Crawl.RemovalGrace.Std() + time.Minute)
	status := r.Get("/status?site=shop.a.test")
	r.WantText(status, 200, "date of deletion, which has passed")

	r.DNS.SetTexts("_doorstep.a.test")
	r.Press(status, "Check the record now", nil)
	r.WantStopped("")
	r.OptOut("a.test")
	testbed.Lacks(t, r.Get("/status?site=a.test").Body+r.Get("/receipt?site=a.test").Body, "DNS")
}

func TestWhereOptOutsKeepPagesOnlyARecordForADomainDeletes(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Crawl.OnOptOut = policy.KeepOnOptOut })
	r.publish("a.test", "v=doorstep1; refuse=all")
	r.publish("b.test", "v=doorstep1; refuse=all; subdomains=yes")
	r.WantText(r.Get("/status?site=a.test"), 200, "neither hides nor deletes")
	r.WantText(r.Get("/status?site=b.test"), 200, "are hidden. Because of the DNS record")
}

func TestAnOptOutAndItsUndoLeaveARecordStanding(t *testing.T) {
	r := newRig(t, nil)
	r.publish("a.test", "v=doorstep1; refuse=all")
	done := r.Follow(r.OptOut("a.test"))
	r.WantText(done, 200, saidSo, "Undo")
	testbed.Lacks(t, done.Text(), "deletes nothing")

	done = r.Follow(r.OptOut("b.test"))
	r.publish("b.test", "v=doorstep1; refuse=all")
	r.WantText(r.Follow(r.Press(done, "Undo", nil)), 200, "The opt-out was undone", saidSo)
	r.WantExcluded("b.test", true)
	r.publish("b.test")
	r.WantExcluded("b.test", false)

	r.publish("a.test")
	r.WantText(r.Get("/status?site=a.test"), 200, "has been excluded", "Lift this", "deletes nothing")
}

func TestARequestToLiftARecordIsToldToRemoveIt(t *testing.T) {
	r := newRig(t, nil)
	r.publish("a.test", "v=doorstep1; refuse=all; subdomains=yes")
	for _, address := range []string{"a.test", "shop.a.test", "a.test/blog/"} {
		form := url.Values{"kind": {"lift"}, "urls": {address}}
		r.Want(r.Post("/report", form, wantJSON), 422, `"code":"dns_record"`)
		r.WantText(r.Press(r.Post("/report", form), "Check the record now", nil), 200, "has been excluded")
	}
	r.OptOut("a.test")
	r.WantText(r.Follow(r.Post("/report", url.Values{"kind": {"lift"}, "urls": {"a.test"}})), 200, saidSo, "not even staff")
}

func TestAnOwnerIsToldOfARecordAndCannotLiftIt(t *testing.T) {
	r := newRig(t, nil)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/1": "one"})
	link, token := r.Claim("a.test")
	r.publish("a.test", token, "v=doorstep1; refuse=all")
	unproved := r.Get(link)
	r.WantText(unproved, 200, saidSo)
	testbed.Lacks(t, unproved.Text(), "Ask staff")

	r.Post(link, url.Values{"action": {"check"}, "method": {"dns"}})
	page := r.Get(link)
	r.WantText(page, 200, "Source: the opt-out record in DNS", "not even staff", "Delete the stored pages")
	testbed.Lacks(t, page.Text(), "Source: staff", "Only staff")
	lift := url.Values{"action": {"lift"}, "scope": {"site"}}
	r.Want(r.Post(link, lift, wantJSON), 422, `"code":"dns_record"`)
	r.OptOut("a.test")
	r.WantText(r.Follow(r.Post(link, lift)), 200, "is still excluded")

	r.DNS.SetTexts("_doorstep.a.test", token)
	r.Press(page, "Check the record now", nil)
	r.WantText(r.Get(link), 200, "Lifted: a.test (whole site) Source: the opt-out record in DNS")
	testbed.Lacks(t, r.Get(link).Text(), "Source: staff")
}
