package crawl

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func TestPriorityHoldsOnACrowdedAddress(t *testing.T) {
	r := newRig(t)
	r.crawl.AddressDelay = policy.Duration(100 * time.Millisecond)
	var crowd []store.Seed
	for _, route := range numbered("s%d.a.test/", 300) {
		crowd = append(crowd, store.Seed{URL: r.url(route)})
	}
	r.seedWith(crowd...)
	r.start()
	testbed.Eventually(t, "the crowd to have its appointments", func() bool {
		return testbed.Count(t, r.storeURL, `SELECT count(*) FROM sites WHERE not_before IS NOT NULL`) > 280
	})
	r.seedWith(store.Seed{URL: r.url("urgent.test/"), Priority: 9}, store.Seed{URL: r.url("s299.a.test/"), Priority: 9})
	testbed.Eventually(t, "the urgent seeds", func() bool { return r.asked("urgent.test", "/")+r.asked("s299.a.test", "/") == 2 })
	if ahead := len(r.Requests()); ahead > 150 {
		t.Errorf("%d requests went first", ahead)
	}
}

func TestLinksAddOnlySoManySites(t *testing.T) {
	r := newRig(t)
	r.crawl.Scope, r.crawl.DailyCap = policy.ScopeWeb, 2
	var links []string
	for i := range 1000 {
		links = append(links, r.URL(fmt.Sprintf("s%d.farm.test/", i)), r.URL(fmt.Sprintf("farm%d.test/", i)))
	}
	r.Page("a.test/", "links", links...)
	r.seed("a.test/")
	r.start()
	count := func(condition string) int {
		return testbed.Count(t, r.storeURL, `SELECT count(*) FROM sites WHERE `+condition)
	}
	testbed.Eventually(t, "the links", func() bool { return count(`site = 'farm999.test'`) == 1 })
	testbed.Equal(t, "sites under one domain", count(`site LIKE '%.farm.test'`), 100)
	// Twenty a second, after the first hundred.
	if last := testbed.Count(t, r.storeURL, `SELECT (max(ready_at) - (SELECT min(at) FROM fetches)) / 1000 FROM sites WHERE site LIKE 'farm%' AND last_done IS NULL`); last < 49 {
		t.Errorf("the last of 1,100 new sites is looked up after %d s", last)
	}
}

func TestHangingSitesDoNotHoldUpOneThatAnswers(t *testing.T) {
	r := newRig(t)
	r.crawl.Workers, r.crawl.MinDelay, r.crawl.Timeout = 4, policy.Duration(100*time.Millisecond), policy.Duration(10*time.Minute)
	r.Handle("*", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.Robots("well.test", "")
	r.Endless("well.test")
	r.seed("well.test/")
	r.start()
	testbed.Eventually(t, "the first page", func() bool { return len(r.Requests("well.test")) > 1 })
	r.seed(numbered("hang%d.test/", 100)...)
	before := len(r.Requests("well.test"))
	testbed.Eventually(t, "ten more pages", func() bool { return len(r.Requests("well.test")) > before+10 })
	testbed.Eventually(t, "more hanging requests than workers", func() bool { return len(r.Requests())-len(r.Requests("well.test")) > 4 })
	if hanging := len(r.Requests()) - len(r.Requests("well.test")); hanging > 60 {
		t.Errorf("%d hanging sites went first", hanging)
	}
}
