package crawl_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

func TestLinksAddOnlySoManySites(t *testing.T) {
	r := newRig(t)
	r.Crawl.Scope, r.Crawl.DailyCap = policy.ScopeWeb, 2
	var links []string
	for i := range 1000 {
		links = append(links, r.URL(fmt.Sprintf("s%d.farm.test/", i)), r.URL(fmt.Sprintf("farm%d.test/", i)))
	}
	r.Page("a.test/", "links", links...)
	r.Seed("a.test/")
	r.Start()
	count := func(condition string) int {
		return testbed.Count(t, r.StoreURL, `SELECT count(*) FROM sites WHERE `+condition)
	}
	testbed.Eventually(t, "the links", func() bool { return count(`site = 'farm999.test'`) == 1 })
	testbed.Equal(t, "sites under one domain", count(`site LIKE '%.farm.test'`), 100)
	// Twenty a second, after the first hundred.
	if last := testbed.Count(t, r.StoreURL, `SELECT (max(ready_at) - (SELECT min(at) FROM fetches)) / 1000 FROM sites WHERE site LIKE 'farm%' AND last_done IS NULL`); last < 49 {
		t.Errorf("the last of 1,100 new sites is looked up after %d s", last)
	}
}

func TestHangingSitesDoNotHoldUpOneThatAnswers(t *testing.T) {
	r := newRig(t)
	r.Crawl.Workers, r.Crawl.MinDelay, r.Crawl.Timeout = 4, policy.Duration(100*time.Millisecond), policy.Duration(10*time.Minute)
	r.Handle("*", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.Robots("well.test", "")
	r.Endless("well.test")
	r.Seed("well.test/")
	r.Start()
	testbed.Eventually(t, "the first page", func() bool { return len(r.Requests("well.test")) > 1 })
	r.Seed(crawltest.Numbered("hang%d.test/", 100)...)
	before := len(r.Requests("well.test"))
	testbed.Eventually(t, "ten more pages", func() bool { return len(r.Requests("well.test")) > before+10 })
	testbed.Eventually(t, "more hanging requests than workers", func() bool { return len(r.Requests())-len(r.Requests("well.test")) > 4 })
	if hanging := len(r.Requests()) - len(r.Requests("well.test")); hanging > 60 {
		t.Errorf("%d hanging sites went first", hanging)
	}
}

func TestPriorityOrdersSitesAndURLs(t *testing.T) {
	r := newRig(t)
	r.Crawl.Workers = 1
	r.SeedWith(frontier.Seed{URL: r.Address("a.test/a")}, frontier.Seed{URL: r.Address("b.test/low")}, frontier.Seed{URL: r.Address("b.test/high"), Priority: 7})
	r.RunOnce()
	testbed.Equal(t, "order", r.Paths(), "/robots.txt /high /low /robots.txt /a")
}
