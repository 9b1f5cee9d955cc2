package visit_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// Field fault robots-not-checked-after-redirect.
func TestPromiseRobots(t *testing.T) {
	r := newRig(t)
	r.Redirect("a.test/a", r.URL("www.a.test/closed/a"))
	r.Redirect("a.test/b", r.URL("www.a.test/open"))
	r.Robots("www.a.test", "User-agent: *\nDisallow: /\n\nUser-agent: examplebot\nCrawl-delay: 5\nDisallow: /closed/\n")
	r.Seed("a.test/a", "a.test/b")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /a /b")
	r.WantAsked("www.a.test", "/robots.txt /open")
	r.WantGap(5*time.Second, 2, "www.a.test")
}

func TestPromiseFormerNames(t *testing.T) {
	r := newRig(t)
	r.Policy.Bot.FormerNames = []string{"OldBot"}
	r.Robots("a.test", "User-agent: ExampleBot\nAllow: /\n\nUser-agent: OldBot\nDisallow: /old\nCrawl-delay: 9")
	r.Seed("a.test/old", "a.test/new")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /new")
	r.WantGap(9*time.Second, 2, "a.test")
}

// Field fault robots-refetched-per-url.
func TestPromiseRobotsTTL(t *testing.T) {
	r := newRig(t)
	r.Robots("closed.test", "User-agent: *\nDisallow: /\n")
	for i := range 50 {
		r.Seed(fmt.Sprint("closed.test/", i), fmt.Sprint("missing.test/", i))
	}
	r.RunOnce()
	r.Seed("missing.test/early")
	r.RunAfter(58 * time.Minute)
	r.WantAsked("closed.test", "/robots.txt")
	testbed.Equal(t, "readings within the TTL", r.Asked("missing.test", "/robots.txt"), 1)

	r.Robots("missing.test", "User-agent: *\nDisallow: /late")
	r.Robots("closed.test", "User-agent: *\nDisallow: /\nAllow: /7$")
	r.Seed("missing.test/late", "closed.test/late")
	r.RunAfter(3 * time.Minute)
	testbed.Equal(t, "readings after it", r.Asked("missing.test", "/robots.txt"), 2)
	testbed.Equal(t, "requests for a newly closed page", r.Asked("missing.test", "/late"), 0)
	r.WantAsked("closed.test", "/robots.txt /robots.txt /7")
}

// Field fault robots-5xx-read-as-allow.
func TestPromiseRobotsErrors(t *testing.T) {
	r := newRig(t)
	r.Crawl.Timeout = policy.Duration(time.Second)
	closed := []string{"slow.test", "garbled.test"}
	r.Handle("slow.test/robots.txt", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	r.Reply("garbled.test/robots.txt", 200, "not gzip", "Content-Encoding: gzip")
	for _, status := range []int{500, 503, 429, 401, 403} {
		closed = append(closed, fmt.Sprintf("s%d.test", status))
		r.Reply(closed[len(closed)-1]+"/robots.txt", status, "")
	}
	r.Reply("s410.test/robots.txt", 410, "User-agent: *\nDisallow: /")
	for _, host := range append(closed, "s410.test") {
		r.Seed(host + "/")
	}
	r.RunOnce()
	r.WantAsked("s410.test", "/robots.txt /")
	for _, host := range closed {
		r.WantAsked(host, "/robots.txt")
		r.Robots(host, "")
	}
	r.RunAfter(6 * time.Minute)
	for _, host := range closed {
		r.WantAsked(host, "/robots.txt /robots.txt /")
	}
}

func TestRobotsRedirects(t *testing.T) {
	r := newRig(t)
	r.Crawl.MinDelay = policy.Duration(3 * time.Second)
	// Each keeps its rules on the other, so waiting for the other's lease would deadlock.
	r.Redirect("a.test/robots.txt", r.URL("b.test/for-a"))
	r.Redirect("b.test/robots.txt", r.URL("a.test/for-b"))
	r.Reply("b.test/for-a", 200, "User-agent: *\nDisallow: /1")
	r.Reply("a.test/for-b", 200, "User-agent: *\nDisallow: /2")
	r.Redirect("c.test/robots.txt", r.URL("www.out.test/robots.txt"))
	r.Redirect("loop.test/robots.txt", "/robots.txt")
	r.Redirect("d.test/robots.txt", r.URL("www.d.test/robots.txt"))
	r.OptOut("out.test")
	r.Seed("a.test/1", "a.test/2", "b.test/1", "b.test/2", "c.test/", "loop.test/", "d.test/", "www.d.test/")
	r.RunOnce()
	// The other site's job may arrive at any point.
	testbed.Equal(t, "requests to a.test", slices.Sorted(strings.FieldsSeq(r.Paths("a.test"))), []string{"/2", "/for-b", "/robots.txt"})
	testbed.Equal(t, "requests to b.test", slices.Sorted(strings.FieldsSeq(r.Paths("b.test"))), []string{"/1", "/for-a", "/robots.txt"})
	r.WantGap(3*time.Second, 3, "a.test")
	r.WantGap(3*time.Second, 3, "b.test")
	r.WantAsked("c.test", "/robots.txt")
	r.WantAsked("www.out.test", "")
	r.WantGap(3*time.Second, 6, "loop.test")
	r.WantAsked("www.d.test", "/robots.txt /")
}

func TestADeadOriginDoesNotStarveTheOther(t *testing.T) {
	r := newRig(t)
	r.Reply("a.test/robots.txt", 403, "")
	r.Seed("a.test/1", "a.test/2", "www.a.test/3")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt")
	r.WantAsked("www.a.test", "/robots.txt /3")
}

// Field fault crawl-delay-lowers-own-floor.
func TestPromiseCrawlDelay(t *testing.T) {
	r := newRig(t)
	r.Crawl.MinDelay = policy.Duration(2 * time.Second)
	for host, delay := range map[string]string{"short.test": "0.2", "half.test": "2.5", "long.test": "36000"} {
		r.Robots(host, "User-agent: *\nCrawl-delay: "+delay)
		r.Seed(host+"/1", host+"/2")
	}
	r.RunOnce()
	r.WantGap(2*time.Second, 3, "short.test")
	r.WantGap(2500*time.Millisecond, 3, "half.test")
	r.WantGap(10*time.Hour, 4, "long.test")
	r.WantAsked("long.test", "/robots.txt /1 /robots.txt /2")
}

func TestAnOriginRecoversBehindADeadOne(t *testing.T) {
	r := newRig(t)
	r.Reply("www.a.test/robots.txt", 403, "")
	r.Reply("a.test/robots.txt", 503, "")
	r.Seed("www.a.test/dead", "a.test/alive")
	r.RunOnce()
	r.Robots("a.test", "")
	r.RunAfter(time.Hour)
	r.WantAsked("a.test", "/robots.txt /robots.txt /alive")
}

func TestManySitesKeepTheirRulesOnOneUnseededHost(t *testing.T) {
	r := newRig(t)
	for i := range 40 {
		r.Redirect(fmt.Sprintf("s%d.test/robots.txt", i), r.URL("cdn.test/rules"))
		r.Seed(fmt.Sprintf("s%d.test/", i))
	}
	testbed.Equal(t, "requests", r.RunOnce().Requests, 3*40)
}

func TestRulesThatChangeDuringAnOutageAreApplied(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "text")
	r.Seed("a.test/")
	r.RunOnce()
	r.Handle("a.test/robots.txt", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.Seed("a.test/new")
	r.RunAfter(2 * time.Hour)
	r.Robots("a.test", "User-agent: *\nDisallow: /")
	r.RunAfter(time.Hour)
	r.WantKept()
}

func TestADelayOfADayDoesNotHoldUpASingleRun(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "User-agent: *\nCrawl-delay: 86400")
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt")
}

func TestASiteWhoseRulesAreOnAPausedSiteWakesWithIt(t *testing.T) {
	r := newRig(t)
	r.Redirect("a.test/robots.txt", r.URL("rules.test/robots.txt"))
	r.Page("a.test/", "text")
	r.Seed("a.test/", "rules.test/")
	pause := func(until time.Time) {
		testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, "rules.test", policy.OwnerSettings{PausedUntil: until}))
	}
	pause(r.Clock.Now().Add(60 * day))
	r.RunOnce()
	r.WantAsked("rules.test", "")
	r.WantKept()
	pause(time.Time{})
	r.RunAfter(time.Minute)
	r.WantKept("a.test/")
}
