package tools

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

const (
	checkRecord = "/opt-out/record?site="
	refuseAll   = "v=doorstep1; refuse=all"
)

func TestARecordIsWrittenFoundAndWithdrawn(t *testing.T) {
	r := newRig(t, nil)
	form := r.Press(r.Get("/"), "Opt out with a DNS record", nil)
	r.WantText(form, 200, "Only Doorstep reads it")
	const value = "v=doorstep1; refuse=search,train-ai; subdomains=yes"
	page := r.Press(form, "Write and check", url.Values{"site": {"https://www.blog.bücher.co.uk/"}, "use": {"train-ai", "search"}, "subdomains": {"1"}})
	r.WantText(page, 200, "No opt-out record was found", "Name _doorstep.blog Type TXT Value "+value,
		`_doorstep.blog.xn--bcher-kva.co.uk. IN TXT "`+value+`"`, "is not excluded", "They get deleted")
	r.WantStopped("")

	const name = "_doorstep.blog.xn--bcher-kva.co.uk"
	r.DNS.SetTexts(name, value)
	page = r.Press(page, "Check again", nil)
	r.WantText(page, 200, "it says what you chose", "and its subdomains: Search, AI training", "has been excluded", "Because of the DNS record")
	r.WantExcluded("x.blog.xn--bcher-kva.co.uk", true)

	r.DNS.SetTexts(name)
	r.DNS.SetFailing(name, true)
	page = r.Press(page, "Check again", nil)
	r.WantText(page, 200, "That lifts nothing", "has been excluded")
	r.DNS.SetFailing(name, false)
	r.WantText(r.Press(page, "Check again", nil), 200, "is not excluded", "An earlier exclusion was lifted")
	r.WantStopped("")
	testbed.Equal(t, "questions about the public suffix", r.DNS.Asked("_doorstep.co.uk"), 0)
}

func TestTheCheckSaysWhatWasFound(t *testing.T) {
	r := newRig(t, nil)
	r.DNS.SetTexts("_doorstep.spf.test", "v=spf1 ip4:10.1.2.3 -all", "doorstep <script>\xff")
	r.DNS.SetTexts("_doorstep.typo.test", "v=doorstep1; refuse=trian-ai")
	r.DNS.SetTexts("_doorstep.two.test", "v=doorstep1; refuse=ai-use", `"V=DOORSTEP1;refuse = train-ai"`)
	r.DNS.SetTexts("_doorstep.parent.test", "v=doorstep1; refuse=train-ai; subdomains=yes")
	r.DNS.SetTexts("_doorstep.alone.test", refuseAll)
	r.DNS.SetTexts("_doorstep.crowd.test", append(slices.Repeat([]string{"doorstep-verification=other"}, 20), refuseAll)...)
	r.DNS.SetFailing("_doorstep.down.test", true)
	for _, c := range []struct{ query, state, words string }{
		{"spf.test", "no_record", "doorstep <script>\uFFFD This is not an opt-out record. Other TXT records there, which mean nothing to Doorstep: 1"},
		{"typo.test&use=train-ai", "differs", "an unknown use refuses every use"},
		{"two.test&use=train-ai,ai-use", "found", "without its subdomains: AI answers"},
		{"alone.test&subdomains=yes", "differs", "does not say what you chose"},
		{"shop.alone.test", "no_record", "_doorstep.alone.test " + refuseAll + " Refused for that site, without its subdomains"},
		{"shop.parent.test&use=train-ai", "inherited", "covers it. _doorstep.shop"},
		{"shop.parent.test", "inherited", "It refuses less than you chose"},
		{"*.parent.test&use=train-ai", "found", "subdomains=yes"},
		{"_doorstep.alone.test", "found", "has been excluded"},
		{"crowd.test", "found", refuseAll + " Refused for that site"},
		{"shop.down.test", "no_answer", "_doorstep.down.test DNS did not answer."},
	} {
		r.WantText(r.Get(checkRecord+c.query), 200, c.words)
		r.Want(r.Get(checkRecord+c.query, wantJSON), 200, `"state":"`+c.state+`"`)
	}
	r.WantStopped("alone.test crowd.test parent.test two.test typo.test")
	r.Want(r.Get(checkRecord+"typo.test", wantJSON), 200, `"short_name":"_doorstep"`, `"unclear":true`, `"excluded":true`)
}

func TestWhatCanHaveNoRecordIsNotLookedUp(t *testing.T) {
	r := newRig(t, nil)
	for query, code := range map[string]string{
		"": "empty", "93.184.216.34": "ip_address", "co.uk": "public_suffix", "s3.amazonaws.com/anna": "public_suffix",
		"a.test/+b.test": "too_many", "a.test&use=ads": "use", "a.test&scope=site": "unused_field", "a.test&subdomains=maybe": "bad_value",
		strings.Repeat("abcdefghi.", 24) + "a.test": "too_long",
	} {
		r.Want(r.Get(checkRecord+query, wantJSON), 422, `"code":"`+code+`"`)
		r.Want(r.Get(checkRecord+query), 422)
	}
	testbed.Equal(t, "questions", r.DNS.AskedBelow("test")+r.DNS.AskedBelow("uk")+r.DNS.AskedBelow("com"), 0)
}

func TestPastTheLimitARecordIsWrittenButNotChecked(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.ToolsPerHour = 1 })
	r.Want(r.Get(checkRecord+"a.test"), 200)
	page := r.Get(checkRecord + "b.test")
	r.WantText(page, 429, refuseAll)
	testbed.Lacks(t, page.Text(), "was found")
	testbed.Equal(t, "questions", r.DNS.AskedBelow("b.test"), 0)
}

func TestManyClientsCannotFloodOneDomain(t *testing.T) {
	r := newRig(t, nil)
	for i := range recordChecksPerDomain {
		r.Want(r.Get(fmt.Sprint(checkRecord, i, ".a.test"), wantJSON, fmt.Sprint("Peer: 198.51.100.", i, ":1")), 200)
	}
	r.WantText(r.Get(checkRecord+"next.a.test"), 429, "checked very often", refuseAll)
	testbed.Equal(t, "questions", r.DNS.Asked("_doorstep.a.test"), recordChecksPerDomain)
	r.Want(r.Get(checkRecord+"b.test"), 200)
	r.Clock.Advance(recordChecksWindow)
	r.Want(r.Get(checkRecord+"next.a.test"), 200)
}

func TestSlowChecksHoldUpNeitherAnOptOutNorAnotherClient(t *testing.T) {
	r := newRig(t, nil)
	var checks sync.WaitGroup
	var releases []func()
	for _, name := range []string{"a.slow.test", "b.slow.test", "c.slow.test"} {
		releases = append(releases, r.DNS.Hold(t, "_doorstep."+name))
		checks.Go(func() { r.Want(r.Get(checkRecord+name), 200) })
	}
	testbed.Eventually(t, "two checks", func() bool { return r.DNS.Asked("_doorstep.slow.test") == recordChecksPerClient })
	r.Want(r.OptOut("a.slow.test"), 303)
	r.Want(r.Get(checkRecord+"other.test", "Peer: 198.51.100.7:1"), 200)
	testbed.Equal(t, "checks under way", r.DNS.Asked("_doorstep.slow.test"), recordChecksPerClient)
	for _, release := range releases {
		release()
	}
	checks.Wait()
}

func TestThePageSaysWhatARecordDoesUnderEachPolicy(t *testing.T) {
	r := newRig(t, nil)
	const mayMiss = "our crawlers may miss it"
	testbed.Lacks(t, r.Get("/").Text(), mayMiss)
	r.WantText(r.Get("/"), 200, "it looks in DNS")
	r.WantText(r.Get(checkRecord+"a.test&use=archive"), 200, "has none of these uses")
	r.Republish(func(p *policy.Policy) { p.Crawl.OnOptOut, p.Crawl.RemovalGrace = policy.KeepOnOptOut, 0 })
	r.WantText(r.Get(checkRecord+"a.test"), 200, "neither hides nor deletes")
	r.WantText(r.Get(checkRecord+"a.test&subdomains=yes"), 200, "any that we store are deleted")

	r.Republish(func(p *policy.Policy) { p.Bot.Crawler = policy.Own })
	r.WantText(r.Get(checkRecord+"a.test"), 200, mayMiss, "No promise is made")
	r.WantText(r.Get("/"), 200, mayMiss)
	testbed.Lacks(t, r.Get("/bots.json").Body, `"record"`)
	r.Republish(func(p *policy.Policy) { p.Bot.Crawler, p.Bot.Promises = policy.Own, []string{"record"} })
	r.WantText(r.Get("/"), 200, "It obeys a site’s opt-out record")
	testbed.Lacks(t, r.Get("/").Text(), mayMiss)
}

func TestARecordForSomeUsesStopsOnlyTheirBots(t *testing.T) {
	r := newRig(t, webtest.Lab)
	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=train-ai")
	r.Want(r.Get(checkRecord+"a.test&use=train-ai", wantJSON), 200, `"excluded":false,"refused_uses":["train-ai"]`)
	r.WantText(r.Get("/status?site=a.test"), 200, "It refuses: AI training")
	r.Want(r.Get("/status?site=a.test", wantJSON), 200, `"uses":["train-ai"]}`)
}

func TestAnAliasIntoAPrivateZoneShowsNothingOfIt(t *testing.T) {
	r := newRig(t, nil)
	r.DNS.SetAlias("_doorstep.a.test", "secrets.corp.test")
	r.DNS.SetTexts("secrets.corp.test", "key=hunter2")
	for _, accept := range []string{"Accept: text/html", webtest.WantJSON} {
		testbed.Lacks(t, r.Get("/opt-out/record?site=a.test", accept).Body, "hunter2")
	}
	_, reply := proof.Token("token").InDNS(t.Context(), r.Front.Resolver, "a.test")
	testbed.Equal(t, "what a check of ownership quotes", reply.Detail, "")
}

func TestTheCheckSaysWhatIsLeftToDo(t *testing.T) {
	r := newRig(t, nil)
	const notByRecord = "does not come from a record"
	missing := r.Get(checkRecord + "a.test")
	r.WantText(missing, 200, "add the domain a second time", "cannot change your DNS")
	testbed.Lacks(t, missing.Text(), notByRecord)

	r.DNS.SetTexts("_doorstep.a.test", refuseAll)
	testbed.Lacks(t, r.Get(checkRecord+"a.test").Text(), "The record to publish", "Once we find", notByRecord)
	r.DNS.SetTexts("_doorstep.a.test", refuseAll, "v=doorstep1; refuse=archive")
	r.WantText(r.Get(checkRecord+"a.test&use=archive"), 200, "Records add up", "this record does not stop it")

	r.OptOut("a.test")
	r.DNS.SetTexts("_doorstep.a.test")
	r.WantText(r.Get(checkRecord+"a.test"), 200, notByRecord)
}
