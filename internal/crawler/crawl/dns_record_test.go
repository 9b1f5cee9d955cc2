package crawl_test

import (
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

const refuseAll = "v=doorstep1; refuse=all"

func (r *rig) recheckRecordsAndRun() {
	r.Helper()
	r.Clock.Advance(policy.Day)
	testbed.Must(r, lookout.Recheck(r.Context(), r.Store, fetch.NewResolver(r.DNS.Addr())))
	testbed.Must(r, r.Store.ReviewQueue(r.Context()))
	r.RunOnce()
}

func (r *rig) wantFailing(want int) {
	r.Helper()
	failing, err := r.Store.Reports.CountFailing(r.Context())
	testbed.Must(r, err)
	testbed.Equal(r, "failing sites", failing, want)
}

func TestASiteWithARecordGetsNoRequestUntilItIsGone(t *testing.T) {
	r := newRig(t)
	r.Page("*", "text")
	r.DNS.SetTexts("_doorstep.a.test", refuseAll+"; subdomains=yes")
	r.Seed("blog.a.test/", "www.a.test/page")
	r.RunOnce()
	r.wantFailing(0)

	r.DNS.SetTexts("_doorstep.a.test")
	r.DNS.SetFailing("_doorstep.a.test", true)
	r.recheckRecordsAndRun()
	testbed.Equal(t, "connections", r.Connections(), 0)

	r.DNS.SetFailing("_doorstep.a.test", false)
	r.recheckRecordsAndRun()
	testbed.Equal(t, "the subdomain's page", r.Asked("blog.a.test", "/"), 1)
	testbed.Equal(t, "the site's page", r.Asked("www.a.test", "/page"), 1)
}

func TestNoRedirectLeadsToASiteWithARecord(t *testing.T) {
	r := newRig(t)
	r.DNS.SetTexts("_doorstep.out.test", refuseAll)
	r.Redirect("a.test/", r.URL("out.test/"))
	r.Redirect("b.test/robots.txt", r.URL("out.test/robots.txt"))
	r.Seed("a.test/", "b.test/")
	r.RunOnce()
	testbed.Equal(t, "requests", r.Paths("out.test"), "")
	testbed.Equal(t, "a site whose rules cannot be had", r.Paths("b.test"), "/robots.txt")
}

func TestANewRecordStopsARunningCrawlAndDeletesAfterTheGrace(t *testing.T) {
	r := newRig(t)
	r.Page("*", "text")
	crawler := r.NewCrawler()
	r.Seed("a.test/")
	testbed.Must(t, crawler.Once(t.Context()))
	r.WantKept("a.test/")

	r.DNS.SetTexts("_doorstep.a.test", refuseAll)
	r.Clock.Advance(r.Crawl.RobotsTTL.Std())
	r.Seed("a.test/later")
	testbed.Must(t, crawler.Once(t.Context()))
	testbed.Equal(t, "requests", r.Paths(), "/robots.txt /")
	r.WantKept()

	testbed.Equal(t, "stored pages within the grace", r.pagesLeftAfter(r.Crawl.RemovalGrace.Std()-time.Minute), 1)
	testbed.Equal(t, "stored pages after it", r.pagesLeftAfter(time.Minute), 0)
}

func (r *rig) pagesLeftAfter(wait time.Duration) int {
	r.Helper()
	r.Clock.Advance(wait)
	testbed.Must(r, testbed.Purge(r.Context(), r.Store))
	testbed.Must(r, lookout.Recheck(r.Context(), r.Store, fetch.NewResolver(r.DNS.Addr())))
	testbed.Must(r, testbed.Purge(r.Context(), r.Store))
	return testbed.Count(r, r.StoreURL, `SELECT count(*) FROM pages`)
}

func TestARecordThatIsRemovedJustInTimeDeletesNothing(t *testing.T) {
	r := newRig(t)
	r.Page("*", "text")
	r.Seed("a.test/")
	r.RunOnce()
	r.DNS.SetTexts("_doorstep.a.test", refuseAll)
	r.Seed("a.test/later")
	r.RunOnce()
	r.WantKept()
	r.pagesLeftAfter(r.Crawl.RemovalGrace.Std() - time.Minute)

	r.DNS.SetTexts("_doorstep.a.test")
	r.DNS.SetFailing("_doorstep.a.test", true)
	testbed.Equal(t, "stored pages while DNS fails", r.pagesLeftAfter(time.Minute), 1)
	r.DNS.SetFailing("_doorstep.a.test", false)
	r.pagesLeftAfter(time.Hour)
	r.WantKept("a.test/")
}

func TestANewSiteWaitsUntilDNSAnswersForItsRecord(t *testing.T) {
	r := newRig(t)
	r.Page("*", "text")
	r.DNS.SetFailing("_doorstep.a.test", true)
	r.Seed("a.test/")
	r.RunOnce()
	testbed.Equal(t, "connections", r.Connections(), 0)
	r.wantFailing(1)
	testbed.Equal(t, "requests in its history", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM fetches`), 0)
	r.DNS.SetFailing("_doorstep.a.test", false)
	r.RunAfter(time.Hour)
	testbed.Equal(t, "the page", r.Asked("a.test", "/"), 1)
}

func TestASurveyStopsForAnyRecordAndLeavesTheSiteToOtherBots(t *testing.T) {
	r := newRig(t)
	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=train-ai")
	testbed.Equal(t, "findings", r.survey(r.mentions("a.test")), findings{frontier.FoundExcluded: 1})
	testbed.Equal(t, "connections", r.Connections(), 0)
	r.Seed("a.test/")
	r.RunOnce()
	testbed.Equal(t, "the search bot's requests", r.Asked("a.test", "/"), 1)
}
