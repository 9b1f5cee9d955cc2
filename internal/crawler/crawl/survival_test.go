package crawl_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

func TestShortLinksUnderALongBaseAddLittleToTheStore(t *testing.T) {
	r := newRig(t)
	r.Crawl.DailyCap = 2
	long := strings.Repeat("x", 1900)
	var page, sitemap strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&page, "<a href=%x>", i)
		fmt.Fprintf(&sitemap, "<url><loc>%x</loc></url>", i%5000)
	}
	r.Page("a.test/", `<base href="/`+long+`/">`+page.String())
	r.Reply("b.test/"+long+"/map.xml", 200, "<urlset>"+sitemap.String()+"</urlset>", "Content-Type: application/xml")
	r.Seed("a.test/", "b.test/"+long+"/map.xml")
	r.RunOnce()
	for _, host := range []string{"a.test", "b.test"} {
		queued := testbed.Count(t, r.StoreURL, `SELECT sum(length(url)) FROM urls WHERE site = '`+host+`'`)
		if queued < 200_000 || queued > 5_000_000 {
			t.Errorf("%s queued %d bytes of addresses", host, queued)
		}
	}
}

func TestCompressionDoesNotMultiplyWhatASitemapCosts(t *testing.T) {
	r := newRig(t)
	r.Crawl.DailyCap, r.Crawl.MaxSitemapBytes = 2, 12<<20
	var long strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&long, "%s/%d\n", r.URL("a.test/"+strings.Repeat("x", 1900)), i)
	}
	r.Reply("a.test/map.gz", 200, gzipped(long.String()), "Content-Type: application/gzip")
	nothing := gzipped("")
	twice := gzipped(strings.Repeat(nothing, 13<<20/len(nothing)) + gzipped(r.URL("b.test/past-the-limit")))
	r.Reply("b.test/map.gz", 200, twice, "Content-Type: application/gzip", "Content-Encoding: gzip")
	r.Seed("a.test/map.gz", "b.test/map.gz")
	r.RunOnce()
	if queued := testbed.Count(t, r.StoreURL, `SELECT sum(length(url)) FROM urls`); queued < 4<<20 || queued > 6<<20 {
		t.Errorf("%d bytes of addresses are queued", queued)
	}
	testbed.Equal(t, "addresses of b.test", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM urls WHERE site = 'b.test'`), 1)
}

func TestASitemapOfOneEndlessTagDoesNotStopTheCrawl(t *testing.T) {
	r := newRig(t)
	r.Reply("a.test/map.xml.gz", 200, gzipped("<urlset"+strings.Repeat(" a", 2<<20)+">"), "Content-Type: application/gzip")
	r.Page("a.test/", "home")
	r.Seed("a.test/map.xml.gz", "a.test/")
	testbed.Equal(t, "sitemaps", r.RunOnce().Outcomes[frontier.Listed], 1)
	r.WantKept("a.test/")
}

func TestAPanicCostsOneURLAndNotTheProcess(t *testing.T) {
	r := newRig(t)
	r.ExpectedLog = "a visit panicked"
	r.Sign = func(request *http.Request) error {
		if request.URL.Path == "/poison" {
			panic("a fault of ours")
		}
		return nil
	}
	r.Page("a.test/*", "text")
	r.Page("b.test/", "other")
	r.Seed("a.test/poison", "a.test/fine", "b.test/")
	r.RunOnce()
	r.WantKept("b.test/")
	r.RunAfter(time.Hour)
	r.WantKept("a.test/fine", "b.test/")
}

func TestAURLThatKeepsKillingWorkersGivesWayToTheRest(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/*", "text")
	r.Seed("a.test/poison", "a.test/fine")
	r.NewCrawler()
	for range 2 {
		// A worker dies with the site's first URL in hand.
		_, _, err := r.Store.Frontier.ClaimSites(t.Context(), 1, r.Clock.Now())
		testbed.Must(t, err)
		r.Clock.Advance(frontier.LeaseTime + time.Second)
		r.suspectOnce()
	}
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /fine")
	r.RunAfter(day)
	r.WantKept("a.test/fine", "a.test/poison")
}

// suspectOnce lets a worker take the site over, and pauses it before its first request.
func (r *rig) suspectOnce() {
	r.Helper()
	claims, _, err := r.Store.Frontier.ClaimSites(r.Context(), 1, r.Clock.Now())
	testbed.Must(r, err)
	crawler := r.NewCrawler()
	testbed.Must(r, r.Store.Policies.SetPaused(r.Context(), true, staff))
	crawler.CrawlClaimed(r.Context(), claims[0])
	testbed.Must(r, r.Store.Policies.SetPaused(r.Context(), false, staff))
	r.Clock.Advance(time.Second)
}
