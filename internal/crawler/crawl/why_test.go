package crawl_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/netip"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/locales"
)

func (r *rig) why(route string, reader steering.Reader) steering.WhyRecord {
	r.Helper()
	explanation, err := steering.Explain(r.Context(), r.Store, r.Address(route), reader)
	testbed.Must(r, err)
	record := explanation.Record(locales.English)
	testbed.Lacks(r, record.Explanation, locales.Missing)
	return record
}

func (r *rig) serveEveryOutcome() {
	r.Crawl.Topics, r.Crawl.MaxDepth = []string{"page"}, 2
	r.Robots("a.test", "User-agent: *\nDisallow: /closed\nSitemap: /map.txt")
	r.Reply("a.test/map.txt", 200, r.URL("a.test/listed"))
	r.Page("a.test/", `<a rel=nofollow href=/unfollowed></a>`, "/1", "/closed", "/missing", "/moved", "/mail", "/pdf", "/empty", "/noindex", "/noai", "/off",
		"/copy", "/members", "/x/x/x/x", "/taken", "/tracked?utm_source=x")
	r.Page("a.test/1", "one", "/2")
	r.Page("a.test/2", "two", "/3")
	r.Page("a.test/listed", "listed")
	r.Redirect("a.test/moved", "/target")
	r.Redirect("a.test/mail", "mailto:x@a.test")
	r.Reply("a.test/pdf", 200, "%PDF", "Content-Type: application/pdf")
	r.Reply("a.test/empty", 204, "")
	r.Page("a.test/noindex", crawltest.Meta("robots", "noindex, follow"))
	r.Page("a.test/noai", crawltest.Meta("robots", "noai"))
	r.Reply("a.test/off", 200, "<p>other things")
	r.Page("a.test/copy", canonical("/1")+"one")
	r.Reply("a.test/members", 403, "")
	r.Reply("down.test/", 503, "")
	r.Reply("wall.test/robots.txt", 202, "wait")
	r.Handle("reset.test/", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.DNS.SetAddress("inner.test", netip.MustParseAddr("127.0.1.1"))
	r.Handle("session.test/*", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, testbed.HTML("home", "/?s="+rand.Text(), "/b?s="+rand.Text()))
	})
	r.Page("docs.test/docs/", "docs", "/shop")
	r.Page("old.test/", "old", "/missing")
	r.Seed("a.test/", "down.test/", "down.test/next", "wall.test/", "reset.test/", "inner.test/", "session.test/", "old.test/")
	r.seedWithin("docs.test/docs/", "docs.test/docs/")
}

func TestWhyIsRightForEveryOutcome(t *testing.T) {
	r := newRig(t)
	r.serveEveryOutcome()
	r.takeDown(site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/taken"})
	r.RunOnce()
	r.removeSeed("old.test/", false)
	r.Seed("new.test/")
	repeat := "session.test" + r.Requests("session.test")[2].Target
	for route, want := range map[string][]string{
		"a.test/":                     {"kept", "answered with 200", "It is a seed", "Its next visit is due on"},
		"a.test/2":                    {"kept", "as a link on " + r.URL("a.test/1"), "depth 2 from the seed " + r.URL("a.test/")},
		"a.test/listed":               {"kept", "in the sitemap or feed " + r.URL("a.test/map.txt")},
		"a.test/map.txt":              {"dropped", "is a sitemap", "found in " + r.URL("a.test/robots.txt")},
		"a.test/3":                    {"dropped", "not followed, on " + r.URL("a.test/2"), "limit on depth"},
		"a.test/closed":               {"disallowed", "Line 2 of", "Disallow: /closed"},
		"a.test/closed/other":         {"disallowed", "Line 2 of"},
		"a.test/missing":              {"dropped", "answered with 404"},
		"a.test/moved":                {"dropped", "redirects to " + r.URL("a.test/target")},
		"a.test/target":               {"dropped", "by a redirect from " + r.URL("a.test/moved")},
		"a.test/mail":                 {"dropped", "redirect was not followed"},
		"a.test/pdf":                  {"dropped", "application/pdf", "No further visit"},
		"a.test/empty":                {"failed", "empty or damaged"},
		"a.test/noindex":              {"dropped", "“noindex, follow”"},
		"a.test/noai":                 {"dropped", "refuses one of", "“noai”"},
		"a.test/off":                  {"dropped", "topics"},
		"a.test/copy":                 {"dropped", "as canonical: " + r.URL("a.test/1")},
		"a.test/members":              {"failed", "refused the request with 403"},
		"a.test/x/x/x/x":              {"dropped", "repeats a part"},
		"a.test/unfollowed":           {"dropped", "nofollow"},
		"a.test/taken":                {"excluded", "The page a.test/taken", "from a takedown"},
		"a.test/tracked?utm_source=x": {"dropped", "instead: " + r.URL("a.test/tracked")},
		"a.test/1/":                   {"unknown", "a similar one: " + r.URL("a.test/1")},
		"other.test/":                 {"unknown", "not on the operator’s list"},
		"down.test/":                  {"failed", "answered 503"},
		"down.test/next":              {"queued", "failing since", "Waiting until"},
		"wall.test/":                  {"failed", "robots.txt could not be read", "202 and a bot check"},
		"reset.test/":                 {"failed", "connection failed"},
		"inner.test/":                 {"failed", "not on the public internet"},
		repeat:                        {"dropped", "another address of " + r.URL("session.test/")},
		"docs.test/shop":              {"dropped", "outside the section"},
		"old.test/":                   {"kept", "seed that led to it has been removed", "No further visit"},
		"old.test/missing":            {"dropped", "has been removed"},
		"new.test/":                   {"queued", "due now", "not running"},
	} {
		got := r.why(route, steering.Operator)
		testbed.Equal(t, "the state of "+route, string(got.State), want[0])
		testbed.Contains(t, got.Explanation, want[1:]...)
	}

	status, err := r.Store.Reports.Status(t.Context())
	testbed.Must(t, err)
	testbed.Equal(t, "queued and failing", fmt.Sprint(status.Queued, status.Failing), "3 4")

	r.Crawl.MaxDepth, r.Crawl.Keep = 1, policy.KeepVersions
	r.Reply("a.test/1", 404, "")
	r.RunAfter(31 * day)
	testbed.Contains(t, fmt.Sprint(r.why("a.test/2", steering.Operator)), " kept ", "limit on depth", "No further visit")
	testbed.Contains(t, fmt.Sprint(r.why("a.test/1", steering.Operator)), " kept ", "answered with 404", "A copy is stored")
}

func TestAnOwnerLearnsNothingOfAPrivacyTakedown(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/*", "text")
	r.Page("a.test/", "home", "/jane", "/film", "/old")
	r.Redirect("a.test/old", "/jane")
	r.Page("a.test/jane", "her", "/friend")
	r.Seed("a.test/")
	r.RunOnce()
	for reason, rule := range map[cases.Reason]site.Rule{"privacy": janesPage, "copyright": {Scope: site.ScopeURL, Site: "a.test", Path: "/film"}} {
		id, _, err := testbed.OpenCase(t.Context(), r.Store, cases.Request{Kind: cases.Takedown, Reason: reason, Targets: []site.Rule{rule}}, day)
		testbed.Must(t, err)
		testbed.Must(t, r.Store.Cases.Decide(t.Context(), id, cases.Decision{Approve: true}, reviewer))
	}
	for range 2 { // before and after the deletion
		never := r.why("a.test/never", steering.Owner)
		never.URL = r.URL("a.test/jane")
		testbed.Equal(t, "the answer", r.why("a.test/jane", steering.Owner), never)
		for _, route := range []string{"a.test/friend", "a.test/jane/", "a.test/old"} {
			told := r.why(route, steering.Owner)
			testbed.Lacks(t, told.Explanation+told.FoundOn+told.LeadsTo, "jane")
		}
		testbed.Contains(t, fmt.Sprint(r.why("a.test/film", steering.Owner)), " excluded ", "from staff")
		testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	}
}
