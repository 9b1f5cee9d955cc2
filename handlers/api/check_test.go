package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// ask wants the same answer for a URL alone and in a batch.
func (r *rig) ask(address string) result {
	r.Helper()
	alone := r.get("/check?url=" + url.QueryEscape(address))
	r.Want(alone, 200)
	batch := r.call(http.MethodPost, "/check", `{"urls":["ftp://a.test",`+strconv.Quote(address)+`]}`)
	answer := decode[result](r.T, alone.Body)
	testbed.Equal(r, "in a batch", decode[map[string][]result](r.T, batch.Body)["results"][1], answer)
	return answer
}

func TestACheckHeedsTheOptOutRecord(t *testing.T) {
	r := newRig(t)
	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=train-ai; subdomains=yes")
	r.Want(r.get("/check?url=https://blog.a.test/"), 200, `"excluded":true,"fetch":false,"reason":"excluded"`)
	r.Want(r.get("/check?url=https://blog.a.test/&use=search"), 200, `"fetch":true`)
	r.Want(r.get("/exclusions/export?format=csv"), 200, "a.test", "domain", "dns")

	r.DNS.Hold(t, "_doorstep.slow.test")
	r.Want(r.call(http.MethodPost, "/check", `{"urls":["https://slow.test/"]}`), 200,
		`"excluded":false,"fetch":false,"reason":"paused","pending":true,"until":"`)

	r.DNS.SetFailing("_doorstep.broken.test", true)
	r.Want(r.get("/check?url=https://broken.test/"), 200, `"fetch":false,"reason":"paused","pending":true`)
	r.Clock.Advance(time.Minute)
	r.Want(r.get("/check?url=https://broken.test/"), 200, `"fetch":false,"reason":"paused","unread":true,"until":"`)
}

func TestCheck(t *testing.T) {
	r := newRig(t)
	r.exclude(exclusion.FromStaff, site.Rule{Scope: site.ScopePrefix, Site: "a.test", Path: "/blog"})
	r.Want(r.get("/check?url=http://www.a.test/blog/1"), 200,
		`{"url":"http://www.a.test/blog/1","excluded":true,"fetch":false,"reason":"excluded","delay":0,"site":"a.test"}`)
	r.Want(r.get("/check?url=ftp://a.test"), 422, `"code":"scheme"`)
	// A batch may not wait for these sites' records.
	r.ask("a.test")
	r.ask("s3.amazonaws.com/b")
	r.Want(r.call(http.MethodPost, "/check", `{"urls":["http://a.test/blogger","http://s3.amazonaws.com/b/x","ftp://a.test","a.test/blog"]}`), 200,
		`/blogger","excluded":false,"fetch":true,"delay":0,"site":"a.test"},{"url":"http://s3.amazonaws.com/b/x","excluded":false,"fetch":true,`,
		`{"url":"ftp://a.test","excluded":true,"fetch":false,"reason":"excluded","delay":0,"error":"scheme"},{"url":"a.test/blog","excluded":true,`)
	batch := func(size int) string { return `{"urls":[` + strings.Repeat(`"b.test",`, size-1) + `"a.test/blog"]}` }
	r.Want(r.Do(http.MethodPost, Prefix+"/check", batch(10_000), r.bearer), 200, `"reason":"excluded","delay":0,"site":"a.test"}]}`)
	r.Want(r.call(http.MethodPost, "/check", batch(10_001)), 422)
	r.Want(r.call(http.MethodPost, "/check", `{"urls":[]}`), 200, `{"results":[]}`)
	r.Want(r.call(http.MethodPost, "/check", `{"url":"a.test"}`), 400)
	r.Want(r.call(http.MethodPost, "/check", strings.Repeat(" ", maxBodyBytes+1)), 413)
	testbed.Exec(t, r.StoreURL, `DROP TABLE exclusions`)
	r.Want(r.get("/check?url=b.test"), 503)
}

func TestTheDelayIsTheGentlestThatAnyoneAskedFor(t *testing.T) {
	r := newRig(t)
	wantDelay := func(what string, seconds float64) {
		t.Helper()
		const address = "http://WWW.a.test:8080/x"
		testbed.Equal(t, what, r.ask(address), result{URL: address, Fetch: true, Delay: seconds, Site: "a.test"})
		testbed.Equal(t, what+", at another site", r.ask("http://shop.a.test/").Delay, 0)
	}
	wantDelay("under the general pace", 0)
	r.Republish(func(p *policy.Policy) {
		p.Crawl.Sites = []policy.Override{{Site: "a.test", MinDelay: policy.Duration(1500 * time.Millisecond)}}
	})
	wantDelay("with crawl.sites", 1.5)
	testbed.Must(t, r.Store.Frontier.Throttle(t.Context(), "a.test", nil, policy.Limits{Delay: 20 * time.Second}, audit.By{}))
	wantDelay("with staff's delay", 20)
	for want, limits := range map[float64]policy.Limits{20: {Delay: time.Second, DailyCap: 86_400}, 30: {Delay: 30 * time.Second}, 60: {DailyCap: 1440}, 12342.858: {DailyCap: 7}} {
		testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, "a.test", policy.OwnerSettings{Limits: limits}))
		wantDelay("with the owner's limits", want)
	}
}

func TestAPauseSaysWhenItEndsOnlyIfItIsTheSitesOwn(t *testing.T) {
	r := newRig(t)
	midnight := r.Clock.Now().UTC().Truncate(policy.Day).Add(policy.Day)
	r.Clock.Advance(midnight.Sub(r.Clock.Now()) + time.Minute)
	want := func(what string, reason policy.Obstacle, until time.Time) {
		t.Helper()
		testbed.Equal(t, what, r.ask("a.test"), result{URL: "a.test", Site: "a.test", Fetch: reason == "", Excluded: reason == "excluded", Reason: reason, Until: until})
	}
	set := func(settings policy.OwnerSettings) {
		testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, "a.test", settings))
	}
	set(policy.OwnerSettings{QuietFrom: 22, QuietTo: 6})
	want("in quiet hours", "paused", midnight.Add(6*time.Hour))
	set(policy.OwnerSettings{PausedUntil: midnight.Add(policy.Day)})
	want("in the owner's pause", "paused", midnight.Add(policy.Day))
	set(policy.OwnerSettings{PausedUntil: midnight.Add(policy.Day), QuietFrom: 22, QuietTo: 6})
	want("in a pause that ends in quiet hours", "paused", midnight.Add(30*time.Hour))

	testbed.Must(t, r.Store.Policies.SetPaused(t.Context(), true, audit.By{}))
	want("while all is paused", "paused", time.Time{})
	r.Clock.Advance(30 * time.Hour)
	testbed.Must(t, r.Store.Policies.SetPaused(t.Context(), false, audit.By{}))
	want("after all pauses", "", time.Time{})
	testbed.Must(t, r.Store.Policies.SetPaused(t.Context(), true, audit.By{}))
	r.exclude(exclusion.FromForm, site.Site("a.test").Rule())
	want("excluded during a pause", "excluded", time.Time{})
}

func TestAURLIsJudgedAsItWillBeSent(t *testing.T) {
	r := newRig(t)
	r.exclude(exclusion.FromStaff, site.Rule{Scope: site.ScopePrefix, Site: "a.test", Path: "/blog"},
		site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/page"}, site.Rule{Scope: site.ScopePrefix, Site: "s3.amazonaws.com", Path: "/gone"})
	long := strings.Repeat("long", 15_000)
	for address, fetch := range map[string]bool{
		"http://a.test/signed?key=" + long: true, "http://a.test/blog/" + long: false, "http://a.test/page?utm_id=" + long: false,
		"http://s3.amazonaws.com/here/" + long: true, "http://s3.amazonaws.com/gone/" + long: false,
		"http://me@localhost:8000/" + long: true, "http://127.0.0.1/": true,
		"http://a.test//blog": false, "http://a.test/blog%2F1": false, "http://a.test/blog/../other": false,
		"http://a.test/page\n": false, "https://https://a.test/page": false, "http://a.test/page.": true,
	} {
		testbed.Equal(t, fmt.Sprintf("fetch for %.40q", address), r.ask(address).Fetch, fetch)
	}
	r.Want(r.get("/check?url=http://a.test/"+long+long), 422, `"code":"too_long"`, "65536 bytes")
	r.Want(r.get("/check?url="+url.QueryEscape("http://a.test//a/%2F/../"+long)), 422, `"code":"ambiguous"`)
}
