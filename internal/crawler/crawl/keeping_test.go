package crawl_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store/pages"
)

func (r *rig) search(query string) []pages.Hit {
	r.Helper()
	hits, err := testbed.Search(r.Context(), r.Store, query, "", 10)
	testbed.Must(r, err)
	return hits
}

// Field fault x-robots-tag-not-merged.
func TestPromiseDirectives(t *testing.T) {
	r := newRig(t)
	r.Crawl.Keep = policy.KeepPages
	r.Reply("a.test/headers", 200, testbed.HTML("x", "/never"), "X-Robots-Tag: examplebot: noindex", "X-Robots-Tag: nofollow")
	r.Page("a.test/noindex", crawltest.Meta("ExampleBot", "noindex"), "/followed")
	r.Page("a.test/other", crawltest.Meta("OtherBot", "none")+`<a rel="nofollow" href="/never">x</a>`)
	r.Page("a.test/private", crawltest.Meta("robots", "noarchive, nosnippet")+"secret words")
	r.Page("a.test/brief", crawltest.Meta("robots", "unavailable_after: "+r.Clock.Now().Add(day).Format(time.RFC3339))+"offer")
	r.Seed("a.test/headers", "a.test/noindex", "a.test/other", "a.test/private", "a.test/brief")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /headers /noindex /other /private /brief /followed")
	r.WantKept("a.test/other", "a.test/private", "a.test/brief")
	testbed.Equal(t, "archived copy", r.Pages()["a.test/private"].Response, nil)
	testbed.Equal(t, "snippet", r.search("secret")[0].Snippet, "")
	r.RunAfter(day + time.Minute)
	testbed.Equal(t, "pages after one expired", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM pages`), 2)
}

func TestPromiseUsage(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "User-agent: *\nContent-Signal: ai-train=no\nContent-Usage: /closed/ search=n")
	r.Page("a.test/*", "text")
	r.Reply("a.test/header", 200, testbed.HTML("text"), "Content-Usage: search=n")
	r.Reply("a.test/open", 200, testbed.HTML("text"), "Content-Usage: search=y, train-ai=y", "tdm-reservation: 1")
	r.Seed("a.test/closed/1", "a.test/header", "a.test/open")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /closed/1 /header /open")
	r.WantKept("a.test/open")
	testbed.Equal(t, "usage", r.Pages()["a.test/open"].Usage, usage.Preferences{Search: usage.Yes, TrainAI: usage.No, Mining: usage.No})
}

func TestPromiseTDMRep(t *testing.T) {
	r := newRig(t)
	r.Policy.Bot.Uses = []usage.Use{usage.Research}
	r.Reply("a.test/.well-known/tdmrep.json", 200, `[{"location":"/free","tdm-reservation":0},{"location":"/","tdm-reservation":1}]`)
	r.Page("a.test/reserved", "text")
	r.Page("a.test/free", "text")
	r.Page("a.test/overridden", crawltest.Meta("tdm-reservation", "0"))
	r.Seed("a.test/reserved", "a.test/free", "a.test/overridden")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /.well-known/tdmrep.json /reserved /free /overridden")
	r.WantKept("a.test/free", "a.test/overridden")
}

func TestPromiseNoAI(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", crawltest.Meta("robots", "noai"))
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /")
	r.WantKept()
	r.Crawl.KeepNoAI = true
	r.RunAfter(31 * day)
	testbed.Equal(t, "usage", r.Pages()["a.test/"].Usage, usage.Preferences{AIUse: usage.No, TrainAI: usage.No})
}

func TestPromiseKeep(t *testing.T) {
	r := newRig(t)
	r.Reply("a.test/", 200, gzipped(`<title>T</title><nav>Menu</nav><p>Words`), "Content-Type: text/html", "Content-Encoding: gzip", "Content-Language: pt-BR", "Set-Cookie: id=1")
	r.Seed("a.test/")
	r.RunOnce()
	page := r.Pages()["a.test/"]
	testbed.Equal(t, "kept", []string{page.Title, page.Language, page.Text, string(page.Response)}, []string{"T", "pt-BR", "Words", ""})
	r.Crawl.Keep = policy.KeepPages
	r.RunAfter(31 * day)
	r.WantAsked("a.test", "/robots.txt / /robots.txt /")
	response := string(r.Pages()["a.test/"].Response)
	testbed.Contains(t, response, "HTTP/1.1 200 OK\r\n", "\r\n\r\n<title>T</title><nav>Menu")
	testbed.Lacks(t, response, "Cookie", "gzip")
}

func TestPromiseTopics(t *testing.T) {
	r := newRig(t)
	r.Crawl.Topics = []string{"bees"}
	r.Page("a.test/", "frisbees", "/hive")
	r.Page("a.test/hive", "All about Bees.")
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt / /hive")
	r.WantKept("a.test/hive")
}

func TestPromiseSearch(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/*", strings.Repeat("before ", 100)+"the walrus sleeps "+strings.Repeat("after ", 100))
	r.Page("a.test/other", "a walrus wakes")
	r.Seed("a.test/long-twin", "a.test/twin", "a.test/other")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /long-twin /twin /other")
	testbed.Equal(t, "hits, with identical text once", len(r.search("Walrus")), 2)
	hits := r.search(`"walrus sleeps" *:(^`)
	if len(hits) != 1 || hits[0].URL.Target != "/twin" || !strings.Contains(hits[0].Snippet, "walrus sleeps") || utf8.RuneCountInString(hits[0].Snippet) > 200 {
		t.Errorf("hits: %+v", hits)
	}
	testbed.Equal(t, "hits for an operator", len(r.search("walrus OR nothing")), 0)
}

func TestPromiseGone(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/*", "text")
	r.Robots("a.test", "")
	r.Seed("a.test/stays", "a.test/gone", "a.test/closed", "a.test/noindex", "a.test/unwell")
	r.RunOnce()
	r.Reply("a.test/gone", 410, "")
	r.Reply("a.test/unwell", 503, "")
	r.Page("a.test/noindex", crawltest.Meta("robots", "noindex"))
	r.Robots("a.test", "User-agent: *\nDisallow: /closed")
	r.Seed("a.test/new")
	r.RunAfter(2 * time.Hour)
	testbed.Equal(t, "a disallowed page, before its revisit", r.Pages()["a.test/closed"].Text, "")
	r.RunAfter(30*day - time.Hour)
	r.WantKept("a.test/stays", "a.test/unwell", "a.test/new")
	testbed.Equal(t, "requests for the closed page", r.Asked("a.test", "/closed"), 1)
}

func TestPromiseOnOptOut(t *testing.T) {
	for mode, left := range map[policy.OnOptOut]int{policy.RemoveOnOptOut: 0, policy.KeepOnOptOut: 1} {
		t.Run(string(mode), func(t *testing.T) {
			r := newRig(t)
			r.Crawl.OnOptOut = mode
			r.Page("a.test/", "walrus")
			r.Seed("a.test/")
			r.RunOnce()
			r.OptOut("a.test")
			testbed.Equal(t, "shown at once", []int{len(r.Pages()), len(r.search("walrus"))}, []int{left, left})
			r.RunAfter(400 * day)
			testbed.Equal(t, "stored without proof", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM texts`), 1)
			testbed.Must(t, r.Store.ExcludeAsOwner(t.Context(), site.Site("a.test").Rule(), false))
			r.RunAfter(7*day - time.Minute)
			testbed.Equal(t, "stored during the grace", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM texts`), 1)
			r.RunAfter(2 * time.Minute)
			testbed.Equal(t, "stored after it", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM texts`), left)
			r.RunAfter(400 * day)
			r.WantAsked("a.test", "/robots.txt /")
		})
	}
}
