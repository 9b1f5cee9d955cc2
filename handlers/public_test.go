package handlers

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store/policies"
)

func TestLanguagesAndErrorPages(t *testing.T) {
	r := newRig(t, nil)
	negotiated := r.Get("/", "Accept-Language: pt-BR, en;q=0.5")
	r.Want(negotiated, 200, `<html lang="pt"`, `hreflang="es" href="http://127.0.0.1:8080/es/"`, `hreflang="x-default"`, `action="/opt-out"`)
	testbed.Contains(t, negotiated.Header.Get("Vary"), "Accept-Language")
	r.Want(r.Get("/changes", "If-None-Match: "+r.Get("/changes").Header.Get("Etag")), 304)
	r.Want(r.Get("/es", "Accept-Language: pt"), 200, `<html lang="es"`, `action="/es/opt-out"`)
	r.Want(r.Get("/es-419/status"), 200, `<html lang="es"`)
	r.Want(r.Get("/es/nowhere"), 404, `<html lang="es"`)
	r.Want(r.Get("/xx/"), 404, "There is no such page")
	r.Want(r.Do(http.MethodDelete, "/pt/status", ""), 405, `<html lang="pt"`)
}

func TestPageBelowAPath(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.PublicURL = "https://example.org/bot" })
	for _, path := range []string{"/bot", "/bot/", "/"} {
		r.Want(r.Get(path), 200, `action="/bot/opt-out"`, `href="/bot`+r.Front.Frame.Style, "(+https://example.org/bot)")
	}
	r.Want(r.Get("/bot"+r.Front.Frame.Style), 200, "prefers-color-scheme")
	answer := r.Post("/bot/es/opt-out", url.Values{"site": {"a.test"}}, "Origin: https://example.org")
	testbed.Contains(t, answer.Header.Get("Location"), "/bot/es/opt-out/done?site=a.test&undo=")
}

func TestPageShowsThePublishedPolicy(t *testing.T) {
	r := newRig(t, nil)
	next := policy.Default()
	next.Bot.Operator, next.Bot.Purpose, next.Crawl.DailyCap = "<b>Us</b>", policy.Words{"en": "English only", "pt-BR": "Em português"}, 1
	r.Clock.Advance(time.Until(time.Date(2040, 3, 2, 12, 0, 0, 0, time.UTC)))
	r.Want(r.Get("/"), 200, "at most 200 requests")
	testbed.Must(t, r.Store.Publish(t.Context(), next, policies.ByServe))
	testbed.Must(t, r.Front.Refresh(t.Context()))
	r.Want(r.Get("/"), 200, "at most 1 request in", "&lt;b&gt;Us", "updated on 2 March 2040")
	r.Want(r.Get("/es/"), 200, `lang="en" dir="auto">English only`)
	r.Want(r.Get("/pt/"), 200, "Em português")
}

func TestOptOutIsAllOrNothingAndKeepsTheFirstTime(t *testing.T) {
	r := newRig(t, nil)
	r.Want(r.OptOut("a.test, co.uk me@b.test", wantJSON), 422, `{"errors":[{"input":"co.uk","code":"public_suffix"},{"input":"me@b.test","code":"email"}]}`)
	r.Want(r.Get("/status?site=a.test", wantJSON), 200, `{"site":"a.test","excluded":false,"bots":[{"name":"DoorstepBot","excluded":false}]}`)
	r.Want(r.OptOut("", wantJSON), 422, `"code":"empty"`)
	r.Want(r.OptOut(strings.Repeat("a.test ", 101), wantJSON), 422, `"code":"too_many"`)
	r.Want(r.OptOut(`"><script>x</script>`), 422, `value="&#34;&gt;&lt;script&gt;`, "<title>Error: ")

	first := r.OptOut("www.a.test\na.test", wantJSON)
	r.Want(first, 200, `{"sites":[{"site":"a.test","since":"`)
	r.Clock.Advance(time.Hour)
	testbed.Equal(t, "a repeat", r.OptOut("a.test", wantJSON).Body, first.Body)
	r.Want(r.Get("/status?site=https://www.a.test/x", wantJSON), 200, `"site":"a.test","excluded":true,"since"`)
}

func TestAnAddressWithAPathIsAskedAbout(t *testing.T) {
	r := newRig(t, nil)
	r.Want(r.OptOut("a.test/~me", wantJSON), 422, `"code":"has_path"`)
	r.Want(r.OptOut("a.test/~me b.test"), 422, "Is the whole site yours?", "These will be stopped too")
	r.Want(r.Get("/opt-out/done?site=a.test"), 200, "is not excluded")
	r.Want(r.Post("/opt-out", url.Values{"site": {"a.test/~me"}, "scope": {"site"}}, wantJSON), 200, `"site":"a.test"`)
}

func TestConfirmationSaysWhatIsCovered(t *testing.T) {
	r := newRig(t, nil)
	confirmation := func(typed string) webtest.Reply { return r.Get(r.OptOut(typed).Header.Get("Location")) }
	answer := confirmation("example.com")
	r.Want(answer, 200, "Crawling has stopped", "example.com, www.example.com: every page", "shop.example.com", "deletes nothing", " UTC")
	testbed.Lacks(t, answer.Body, "not a known ending")
	r.Want(r.Follow(r.Press(r.OptOut("example.con"), "right as typed", nil)), 200, "“.con” is not a known ending")
	r.Want(confirmation("bücher.example"), 200, "bücher.example, www.bücher.example: every page")
	testbed.Lacks(t, confirmation("93.184.216.34").Body, "www.93", "shop.93")
}

func TestStatusHidesTakedownsOfPages(t *testing.T) {
	r := newRig(t, nil)
	rules := []site.Rule{{Scope: site.ScopePrefix, Site: "a.test", Path: "/"}, {Scope: site.ScopeURL, Site: "a.test", Path: "/"}, {Scope: site.ScopeDomain, Site: "b.test"}}
	_, err := r.Store.Exclusions.Exclude(t.Context(), rules, usage.Everything, exclusion.FromCase, audit.By{})
	testbed.Must(t, err)
	_, _, err = r.Store.Lift(t.Context(), exclusion.Lift{Rule: rules[1], Sources: exclusion.Sources}, audit.By{})
	testbed.Must(t, err)
	r.Want(r.Get("/status?site=a.test", wantJSON), 200, `{"site":"a.test","excluded":false,"bots":[{"name":"DoorstepBot","excluded":false}]}`)
	r.Want(r.Get("/status?site=shop.b.test"), 200, "That includes its subdomains")
	_, _, err = r.Store.Lift(t.Context(), exclusion.Lift{Rule: rules[2], Sources: exclusion.Sources}, audit.By{})
	testbed.Must(t, err)
	r.Want(r.Get("/status?site=b.test"), 200, "was lifted on")
}

func TestFloodLimit(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.OptOutsPerHour = 2 })
	const proxy = "Peer: 127.0.0.1:1"
	for i, c := range []struct {
		headers []string
		status  int
	}{
		{[]string{"Peer: [2001:db8:0:1::1]:1"}, 200},
		{[]string{"Peer: [2001:db8:0:1:ffff::2]:1"}, 429},
		{[]string{"Peer: [2001:db8:0:2::1]:1"}, 200},
		{[]string{"Peer: 192.0.2.1:1", "X-Forwarded-For: 192.0.2.50"}, 200},
		{[]string{"Peer: 192.0.2.1:1", "X-Forwarded-For: 192.0.2.51"}, 429},
		{[]string{proxy, "X-Forwarded-For: 192.0.2.50"}, 200},
		{[]string{proxy, "X-Forwarded-For: 192.0.2.99, ::ffff:192.0.2.50, 127.0.0.2"}, 429},
	} {
		answer := r.OptOut(fmt.Sprintf("a%d.test b%d.test", i, i), append(c.headers, wantJSON)...)
		testbed.Equal(t, fmt.Sprint(c.headers), answer.Status, c.status)
		testbed.Equal(t, "Retry-After is set", answer.Header.Get("Retry-After") != "", c.status == 429)
	}
	r.Want(r.OptOut("late.test"), 429, "try again in", `value="late.test"`)
	r.Clock.Advance(time.Hour)
	r.Want(r.OptOut("late.test"), 303)
}

func TestCrossOriginAndOversizedPostsAreRefused(t *testing.T) {
	r := newRig(t, nil)
	r.Want(r.OptOut("a.test", "Sec-Fetch-Site: cross-site"), 403, "another site")
	r.Want(r.OptOut("a.test", "Origin: https://elsewhere.test"), 403)
	r.Want(r.OptOut("a.test"+strings.Repeat(" ", 64<<10)), 413, "64 KiB")
	r.Want(r.Get("/status?site=a.test", wantJSON), 200, `"excluded":false`)
	r.Want(r.Do(http.MethodPost, "/opt-out", "--x\r\nContent-Disposition: form-data; name=site\r\n\r\na.test\r\n--x--", "Content-Type: multipart/form-data; boundary=x"), 303)
}

func TestAnOutsideCrawlerPublishesOnlyWhatHolds(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Bot.Promises = []string{"stop", "robots"} })
	page := r.Get("/")
	r.Want(page, 200, "sends that site nothing more", "Disallow: /private/")
	testbed.Lacks(t, page.Body+r.Get(r.OptOut("a.test").Header.Get("Location")).Body, "Crawl-delay", "It waits", "deletes nothing", "/robots-test", "Every figure here")
}

func TestPageShowsWhatTheOperatorSays(t *testing.T) {
	r := newRig(t, func(c *config.Config) {
		c.Bot.Contact, c.Bot.ReverseDNS, c.Bot.FormerNames = "bot@example.org", "crawl.example.org", []string{"OldBot"}
		c.Bot.IPRanges = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
		c.Bot.Practices, c.Bot.Credits = policy.Words{"en": "We sell nothing"}, policy.Words{"en": "Made by volunteers"}
	})
	r.Want(r.Get("/"), 200, "mailto:bot@example.org", "crawl.example.org", "OldBot", "192.0.2.0/24", "We sell nothing", "Made by volunteers", "a search index")
}
