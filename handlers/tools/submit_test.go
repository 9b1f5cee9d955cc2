package tools

import (
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func TestASubmitterCanFollowTheAnswer(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.Submissions = true })
	submitted := r.Post("/submit", url.Values{"site": {"a.test"}})
	r.WantText(r.Follow(submitted), 200, "An answer is due by", "private link")
	r.WantText(r.Post("/submit", url.Values{"site": {"a.test"}}), 200, "waiting for staff", "/submit/status?site=a.test")
	testbed.Must(t, r.Store.Cases.Decide(t.Context(), 1, cases.Decision{Message: "Not our subject."}, audit.By{Actor: "staff"}))
	r.WantText(r.Follow(submitted), 200, "was rejected", "Not our subject.")
	r.WantText(r.Get("/submit/status?site=a.test"), 200, "decided not to crawl")
	r.Want(r.Post("/submit", url.Values{"site": {"b.test"}}, wantJSON), 202, `"status_url":"`, `"case_url":"`)
}

func TestASubmittedSiteIsCrawledAsItExists(t *testing.T) {
	r := newRig(t, webtest.Unpaced(func(c *config.Config) { c.Server.Submissions, c.Crawl.Scope = true, policy.ScopeWeb }))
	crawler := r.NewCrawler()
	r.DNS.SetAddress("a.test", netip.Addr{})
	crawler.Web.Page("www.a.test/", "only over http, and with www")
	r.WantText(r.Post("/submit", url.Values{"site": {crawler.URL("a.test/").Authority()}}), 200, "in the crawler’s queue")
	crawler.Crawl()
	r.Clock.Advance(6 * time.Minute)
	crawler.Crawl()
	testbed.Equal(t, "requests", crawler.Web.Paths("www.a.test"), "/robots.txt /")
	r.WantText(r.Get("/submit/status?site=a.test"), 200, "has visited it")

	r.DNS.SetAddress("nowhere.test", netip.Addr{})
	r.DNS.SetAddress("www.nowhere.test", netip.Addr{})
	r.WantText(r.Post("/submit", url.Values{"site": {"nowhere.test"}}), 422, "Check the spelling")
	r.Want(r.Post("/submit", url.Values{"site": {"nowhere.test"}}, wantJSON), 202)
	crawler.Web.Robots("closed.test", "User-agent: *\nDisallow: /")
	crawler.Web.Reply("down.test/*", 503, "")
	for host, want := range map[string]string{"closed.test": "does not let the crawler in", "down.test": "has not been able to read it"} {
		r.Post("/submit", url.Values{"site": {crawler.Web.URL(host + "/")}})
		crawler.Crawl()
		r.WantText(r.Get("/submit/status?site="+host), 200, want)
	}
}
