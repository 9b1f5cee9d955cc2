package crawl

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func TestShortLinksUnderALongBaseAddLittleToTheStore(t *testing.T) {
	r := newRig(t)
	r.crawl.DailyCap = 2
	long := strings.Repeat("x", 1900)
	var page, sitemap strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&page, "<a href=%x>", i)
		fmt.Fprintf(&sitemap, "<url><loc>%x</loc></url>", i%5000)
	}
	r.Page("a.test/", `<base href="/`+long+`/">`+page.String())
	r.Reply("b.test/"+long+"/map.xml", 200, "<urlset>"+sitemap.String()+"</urlset>", "Content-Type: application/xml")
	r.seed("a.test/", "b.test/"+long+"/map.xml")
	r.run()
	for _, host := range []string{"a.test", "b.test"} {
		queued := testbed.Count(t, r.storeURL, `SELECT sum(length(url)) FROM urls WHERE site = '`+host+`'`)
		if queued < 200_000 || queued > 5_000_000 {
			t.Errorf("%s queued %d bytes of addresses", host, queued)
		}
	}
}

func TestCompressionDoesNotMultiplyWhatASitemapCosts(t *testing.T) {
	r := newRig(t)
	r.crawl.DailyCap, r.crawl.MaxSitemapBytes = 2, 12<<20
	var long strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&long, "%s/%d\n", r.URL("a.test/"+strings.Repeat("x", 1900)), i)
	}
	r.Reply("a.test/map.gz", 200, gzipped(long.String()), "Content-Type: application/gzip")
	nothing := gzipped("")
	twice := gzipped(strings.Repeat(nothing, 13<<20/len(nothing)) + gzipped(r.URL("b.test/past-the-limit")))
	r.Reply("b.test/map.gz", 200, twice, "Content-Type: application/gzip", "Content-Encoding: gzip")
	r.seed("a.test/map.gz", "b.test/map.gz")
	r.run()
	if queued := testbed.Count(t, r.storeURL, `SELECT sum(length(url)) FROM urls`); queued < 4<<20 || queued > 6<<20 {
		t.Errorf("%d bytes of addresses are queued", queued)
	}
	testbed.Equal(t, "addresses of b.test", testbed.Count(t, r.storeURL, `SELECT count(*) FROM urls WHERE site = 'b.test'`), 1)
}

func TestASitemapOfOneEndlessTagDoesNotStopTheCrawl(t *testing.T) {
	r := newRig(t)
	r.Reply("a.test/map.xml.gz", 200, gzipped("<urlset"+strings.Repeat(" a", 2<<20)+">"), "Content-Type: application/gzip")
	r.Page("a.test/", "home")
	r.seed("a.test/map.xml.gz", "a.test/")
	testbed.Equal(t, "sitemaps", r.run().Outcomes[store.Listed], 1)
	r.wantKept("a.test/")
}

func TestAPanicCostsOneURLAndNotTheProcess(t *testing.T) {
	r := newRig(t)
	r.expectedLog = "a visit panicked"
	r.sign = func(request *http.Request) error {
		if request.URL.Path == "/poison" {
			panic("a fault of ours")
		}
		return nil
	}
	r.Page("a.test/*", "text")
	r.Page("b.test/", "other")
	r.seed("a.test/poison", "a.test/fine", "b.test/")
	r.run()
	r.wantKept("b.test/")
	r.runAfter(time.Hour)
	r.wantKept("a.test/fine", "b.test/")
}

func TestAURLThatKeepsKillingWorkersGivesWayToTheRest(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/*", "text")
	r.seed("a.test/poison", "a.test/fine")
	r.newCrawler()
	for range 2 {
		// A worker dies with the site's first URL in hand.
		_, _, err := r.store.ClaimSites(t.Context(), 1, endOfTime)
		testbed.Must(t, err)
		r.clock.Advance(store.LeaseTime + time.Second)
		r.suspectOnce()
	}
	r.run()
	r.wantAsked("a.test", "/robots.txt /fine")
	r.runAfter(day)
	r.wantKept("a.test/fine", "a.test/poison")
}

// suspectOnce lets a worker take the site over, and pauses it before its first request.
func (r *rig) suspectOnce() {
	r.Helper()
	claims, _, err := r.store.ClaimSites(r.Context(), 1, endOfTime)
	testbed.Must(r, err)
	crawler := r.newCrawler()
	testbed.Must(r, r.store.SetPaused(r.Context(), true, staff))
	v := crawler.newVisit(claims[0], endOfTime)
	v.stay(r.Context(), time.Now(), v.work)
	testbed.Must(r, r.store.SetPaused(r.Context(), false, staff))
	r.clock.Advance(time.Second)
}

func TestASiteWhoseRulesAreOnAPausedSiteWakesWithIt(t *testing.T) {
	r := newRig(t)
	r.Redirect("a.test/robots.txt", r.URL("rules.test/robots.txt"))
	r.Page("a.test/", "text")
	r.seed("a.test/", "rules.test/")
	pause := func(until time.Time) {
		testbed.Must(t, r.store.SetWishes(t.Context(), "rules.test", policy.Wishes{PausedUntil: until}))
	}
	pause(r.clock.Now().Add(60 * day))
	r.run()
	r.wantAsked("rules.test", "")
	r.wantKept()
	pause(time.Time{})
	r.runAfter(time.Minute)
	r.wantKept("a.test/")
}

func TestASlowAnswerKeepsItsLease(t *testing.T) {
	r := newRig(t)
	leaseEnd := func() int {
		return testbed.Count(t, r.storeURL, `SELECT ready_at FROM sites WHERE site = 'a.test'`)
	}
	r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
		first := leaseEnd()
		testbed.Eventually(t, "a renewal", func() bool { return leaseEnd() > first })
		_, _ = io.WriteString(w, testbed.HTML("late"))
	})
	r.seed("a.test/")
	r.run()
	r.wantAsked("a.test", "/robots.txt /")
	r.wantKept("a.test/")
}

func TestAVisitHangsUpWhenItsLeaseIsTaken(t *testing.T) {
	r := newRig(t)
	var hungUp atomic.Bool
	r.Handle("a.test/", func(_ http.ResponseWriter, request *http.Request) {
		testbed.Exec(t, r.storeURL, `UPDATE sites SET lease = lease + 1, ready_at = ready_at + 3600000`)
		<-request.Context().Done()
		hungUp.Store(true)
	})
	r.seed("a.test/")
	r.start()
	testbed.Eventually(t, "the hang-up", hungUp.Load)
	r.wantKept()
}

func TestAStepThatCannotBeSavedYetIsNotFetchedAgain(t *testing.T) {
	r := newRig(t)
	r.expectedLog = "a fetch could not be saved yet"
	r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
		testbed.Exec(t, r.storeURL, `ALTER TABLE texts RENAME TO mislaid`)
		_, _ = io.WriteString(w, testbed.HTML("text"))
	})
	r.seed("a.test/")
	r.start()
	testbed.Eventually(t, "a failed commit", r.logged.Load)
	testbed.Exec(t, r.storeURL, `ALTER TABLE mislaid RENAME TO texts`)
	testbed.Eventually(t, "the page", func() bool { return len(r.pages()) == 1 })
	r.wantAsked("a.test", "/robots.txt /")
}
