package handlers

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/config"
	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/loopback"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/locales"
	"github.com/doorstep-bot/doorstep/store"
)

const wantJSON = "Accept: application/json"

type rig struct {
	*testing.T
	clock   *testbed.Clock
	store   *store.Store
	front   *web.Front
	dns     *loopback.DNS
	handler http.Handler
}

func newRig(t *testing.T, adjust func(*config.Config)) *rig {
	t.Helper()
	t.Parallel()
	settings := config.Default()
	if adjust != nil {
		adjust(&settings)
	}
	r := &rig{T: t, clock: &testbed.Clock{}}
	r.store = testbed.OpenStore(t, testbed.StoreURL(t), r.clock.Now)
	testbed.Must(t, r.store.Publish(t.Context(), settings.Policy(), store.ByServe))
	var err error
	r.dns, err = loopback.StartDNS()
	testbed.Must(t, err)
	t.Cleanup(r.dns.Close)
	r.front, err = web.NewFront(r.store, settings, fetch.NewResolver(r.dns.Addr()), slog.New(slog.DiscardHandler))
	testbed.Must(t, err)
	testbed.Must(t, r.front.Refresh(t.Context()))
	r.handler = r.front.Protect(New(r.front))
	return r
}

type reply struct {
	status int
	header http.Header
	body   string
}

// do takes headers as "Name: value"; "Peer" sets the connection's address.
func (r *rig) do(method, path, body string, headers ...string) reply {
	r.Helper()
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Peer" {
			request.RemoteAddr = value
		}
	}
	recorder := httptest.NewRecorder()
	r.handler.ServeHTTP(recorder, request)
	testbed.Lacks(r, recorder.Body.String(), locales.Missing, "<script", " style=")
	testbed.Equal(r, "cookies", recorder.Header().Get("Set-Cookie"), "")
	testbed.Contains(r, recorder.Header().Get("Content-Security-Policy"), "default-src 'none'")
	return reply{recorder.Code, recorder.Header(), recorder.Body.String()}
}

func (r *rig) get(path string, headers ...string) reply {
	r.Helper()
	return r.do(http.MethodGet, path, "", headers...)
}

func (r *rig) post(path string, form url.Values, headers ...string) reply {
	r.Helper()
	return r.do(http.MethodPost, path, form.Encode(), headers...)
}

func (r *rig) optOut(typed string, headers ...string) reply {
	r.Helper()
	return r.post("/opt-out", url.Values{"site": {typed}}, headers...)
}

func (r *rig) want(answer reply, status int, pieces ...string) {
	r.Helper()
	testbed.Equal(r, "status", answer.status, status)
	testbed.Contains(r, answer.body, pieces...)
}

func TestLanguagesAndErrorPages(t *testing.T) {
	r := newRig(t, nil)
	negotiated := r.get("/", "Accept-Language: pt-BR, en;q=0.5")
	r.want(negotiated, 200, `<html lang="pt"`, `hreflang="es" href="http://127.0.0.1:8080/es/"`, `hreflang="x-default"`, `action="/opt-out"`)
	testbed.Contains(t, negotiated.header.Get("Vary"), "Accept-Language")
	r.want(r.get("/", "Accept-Language: pt", "If-None-Match: "+negotiated.header.Get("Etag")), 304)
	r.want(r.get("/es", "Accept-Language: pt"), 200, `<html lang="es"`, `action="/es/opt-out"`)
	r.want(r.get("/es-419/status"), 200, `<html lang="es"`)
	r.want(r.get("/es/nowhere"), 404, `<html lang="es"`)
	r.want(r.get("/xx/"), 404, "There is no such page")
	r.want(r.do(http.MethodDelete, "/pt/status", ""), 405, `<html lang="pt"`)
}

func TestPageBelowAPath(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.PublicURL = "https://example.org/bot" })
	for _, path := range []string{"/bot", "/bot/", "/"} {
		r.want(r.get(path), 200, `action="/bot/opt-out"`, `href="/bot`+r.front.Frame.Style, "(+https://example.org/bot)")
	}
	r.want(r.get("/bot"+r.front.Frame.Style), 200, "prefers-color-scheme")
	answer := r.post("/bot/es/opt-out", url.Values{"site": {"a.test"}}, "Origin: https://example.org")
	testbed.Equal(t, "location", answer.header.Get("Location"), "/bot/es/opt-out/done?site=a.test")
}

func TestPageShowsThePublishedPolicy(t *testing.T) {
	r := newRig(t, nil)
	next := policy.Default()
	next.Bot.Operator, next.Bot.Purpose, next.Crawl.DailyCap = "<b>Us</b>", policy.Words{"en": "English only", "pt-BR": "Em português"}, 1
	r.clock.Advance(time.Until(time.Date(2040, 3, 2, 12, 0, 0, 0, time.UTC)))
	r.want(r.get("/"), 200, "at most 200 requests")
	testbed.Must(t, r.store.Publish(t.Context(), next, store.ByServe))
	testbed.Must(t, r.front.Refresh(t.Context()))
	r.want(r.get("/"), 200, "at most 1 request in", "&lt;b&gt;Us", "updated on 2 March 2040")
	r.want(r.get("/es/"), 200, `lang="en" dir="auto">English only`)
	r.want(r.get("/pt/"), 200, "Em português")
}

func TestOptOutIsAllOrNothingAndKeepsTheFirstTime(t *testing.T) {
	r := newRig(t, nil)
	r.want(r.optOut("a.test, co.uk me@b.test", wantJSON), 422, `{"errors":[{"input":"co.uk","code":"public_suffix"},{"input":"me@b.test","code":"email"}]}`)
	r.want(r.get("/status?site=a.test", wantJSON), 200, `{"site":"a.test","excluded":false}`)
	r.want(r.optOut("", wantJSON), 422, `"code":"empty"`)
	r.want(r.optOut(strings.Repeat("a.test ", 101), wantJSON), 422, `"code":"too_many"`)
	r.want(r.optOut(`"><script>x</script>`), 422, `value="&#34;&gt;&lt;script&gt;`, "<title>Error: ")

	first := r.optOut("www.a.test\na.test", wantJSON)
	r.want(first, 200, `{"sites":[{"site":"a.test","since":"`)
	r.clock.Advance(time.Hour)
	testbed.Equal(t, "a repeat", r.optOut("a.test", wantJSON).body, first.body)
	r.want(r.get("/status?site=https://www.a.test/x", wantJSON), 200, `"site":"a.test","excluded":true,"since"`)
}

func TestAnAddressWithAPathIsAskedAbout(t *testing.T) {
	r := newRig(t, nil)
	r.want(r.optOut("a.test/~me", wantJSON), 422, `"code":"has_path"`)
	r.want(r.optOut("a.test/~me b.test"), 422, "Is the whole site yours?", `name="site" value="a.test b.test"`)
	r.want(r.get("/opt-out/done?site=a.test"), 200, "is not excluded")
	r.want(r.post("/opt-out", url.Values{"site": {"a.test/~me"}, "scope": {"site"}}, wantJSON), 200, `"site":"a.test"`)
}

func TestConfirmationSaysWhatIsCovered(t *testing.T) {
	r := newRig(t, nil)
	confirmation := func(typed string) reply { return r.get(r.optOut(typed).header.Get("Location")) }
	answer := confirmation("example.com")
	r.want(answer, 200, "Crawling has stopped", "example.com, www.example.com: every page", "shop.example.com", "deleted after 7 days", " UTC")
	testbed.Lacks(t, answer.body, "not a known ending")
	r.want(confirmation("example.con"), 200, "“.con” is not a known ending")
	testbed.Lacks(t, confirmation("93.184.216.34").body, "www.93", "shop.93")
}

func TestStatusHidesTakedownsOfPages(t *testing.T) {
	r := newRig(t, nil)
	rules := []site.Rule{{Scope: site.ScopePrefix, Site: "a.test", Path: "/"}, {Scope: site.ScopeURL, Site: "a.test", Path: "/"}, {Scope: site.ScopeDomain, Site: "b.test"}}
	_, err := r.store.Exclude(t.Context(), rules, store.FromCase, store.By{})
	testbed.Must(t, err)
	_, _, err = r.store.Lift(t.Context(), rules[1], store.Sources, store.By{})
	testbed.Must(t, err)
	r.want(r.get("/status?site=a.test", wantJSON), 200, `{"site":"a.test","excluded":false}`)
	r.want(r.get("/status?site=shop.b.test"), 200, "Its subdomains are excluded too")
	_, _, err = r.store.Lift(t.Context(), rules[2], store.Sources, store.By{})
	testbed.Must(t, err)
	r.want(r.get("/status?site=b.test"), 200, "was lifted on")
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
		answer := r.optOut(fmt.Sprintf("a%d.test b%d.test", i, i), append(c.headers, wantJSON)...)
		testbed.Equal(t, fmt.Sprint(c.headers), answer.status, c.status)
		testbed.Equal(t, "Retry-After is set", answer.header.Get("Retry-After") != "", c.status == 429)
	}
	r.want(r.optOut("late.test"), 429, "try again in", `value="late.test"`)
	r.clock.Advance(time.Hour)
	r.want(r.optOut("late.test"), 303)
}

func TestCrossOriginAndOversizedPostsAreRefused(t *testing.T) {
	r := newRig(t, nil)
	r.want(r.optOut("a.test", "Sec-Fetch-Site: cross-site"), 403, "another site")
	r.want(r.optOut("a.test", "Origin: https://elsewhere.test"), 403)
	r.want(r.optOut("a.test"+strings.Repeat(" ", 64<<10)), 413, "64 KiB")
	r.want(r.get("/status?site=a.test", wantJSON), 200, `"excluded":false`)
	r.want(r.do(http.MethodPost, "/opt-out", "--x\r\nContent-Disposition: form-data; name=site\r\n\r\na.test\r\n--x--", "Content-Type: multipart/form-data; boundary=x"), 303)
}
