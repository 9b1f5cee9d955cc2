package crawl

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func TestPromiseOneAtATime(t *testing.T) {
	r := newRig(t)
	r.Handle("*", func(http.ResponseWriter, *http.Request) { time.Sleep(3 * time.Millisecond) })
	for i := range 50 {
		r.seed(fmt.Sprint("a.test/", i), r.SecureURL(fmt.Sprint("www.a.test/", i)))
	}
	r.start()
	r.start()
	testbed.Eventually(t, "the crawl", func() bool { return len(r.Requests()) >= 102 })
	r.wantGap(0, 102, "a.test", "www.a.test")
}

func TestPromiseMinDelay(t *testing.T) {
	r := newRig(t)
	r.crawl.MinDelay = policy.Duration(5 * time.Second)
	r.crawl.Sites = []policy.Override{{Site: "www.gentle.test", MinDelay: policy.Duration(time.Minute), DailyCap: 2}}
	r.Redirect("a.test/", r.URL("www.a.test/"))
	r.seed("a.test/", "gentle.test/1", "gentle.test/2")
	r.run()
	r.seed("a.test/after-restart")
	r.run()
	r.wantGap(5*time.Second, 5, "a.test", "www.a.test")
	r.wantGap(time.Minute, 2, "gentle.test")
}

func TestPromiseLatency(t *testing.T) {
	r := newRig(t)
	r.crawl.LatencyFactor = 50
	r.Handle("a.test/*", func(http.ResponseWriter, *http.Request) { time.Sleep(40 * time.Millisecond) })
	r.seed("a.test/1", "a.test/2")
	r.run()
	r.wantGap(2*time.Second, 3, "a.test")
}

// Field fault shared-ip-hammering.
func TestPromiseAddressDelay(t *testing.T) {
	r := newRig(t)
	r.crawl.AddressDelay = policy.Duration(10 * time.Millisecond)
	for i := range 100 {
		r.seed(fmt.Sprintf("s%d.a.test/", i))
	}
	r.start()
	r.start()
	testbed.Eventually(t, "the crawl", func() bool { return len(r.Requests()) >= 200 })
	r.wantGap(10*time.Millisecond, 200)
}

func TestAddressLineSendsLatecomersAway(t *testing.T) {
	var queue addressQueue
	address, now := netip.MustParseAddr("127.0.0.1"), time.Unix(1000, 0)
	for range maxInLine {
		queue.join(address, 0, now, time.Second)
	}
	_, first := queue.join(address, 0, now, time.Second)
	_, second := queue.join(address, 0, now, time.Second)
	testbed.Equal(t, "appointments", []int64{first.Unix(), second.Unix()}, []int64{1001, 1002})
}

func TestPromiseDailyCap(t *testing.T) {
	r := newRig(t)
	r.crawl.DailyCap, r.crawl.RobotsTTL = 5, policy.Duration(day)
	r.seed("a.test/1", "a.test/2")
	r.run()
	r.Endless("a.test")
	r.seed("a.test/more")
	for range 8 {
		r.runAfter(7 * time.Hour)
	}
	log := r.Requests()
	for i := 5; i < len(log); i++ {
		if span := log[i].Start.Sub(log[i-5].Start); span < day {
			t.Errorf("6 requests within %s", span)
		}
	}
	testbed.Equal(t, "requests in 56 hours", len(log), 13)
}

func TestPromiseBackoff(t *testing.T) {
	r := newRig(t)
	r.crawl.RobotsTTL = 0 // so that a good robots.txt comes between the failures
	r.Reply("a.test/*", 509, "")
	r.Robots("a.test", "")
	for i := range 9 {
		r.seed(fmt.Sprint("a.test/", i))
	}
	r.run()
	for _, rung := range []time.Duration{5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour, day} {
		r.wantNextAfter(rung)
	}
	r.Page("a.test/6", "well again")
	r.wantNextAfter(day)
	r.wantNextAfter(5 * time.Minute)
}

// Field fault retry-after-as-date.
func TestPromiseRetryAfter(t *testing.T) {
	for name, c := range map[string]struct {
		headers []string
		wait    time.Duration
	}{
		"date":    {[]string{"Date: Tue, 01 Jan 2030 10:00:00 GMT", "Retry-After: Tue, 01 Jan 2030 12:00:00 GMT"}, 2 * time.Hour},
		"seconds": {[]string{"Retry-After: 900"}, 15 * time.Minute},
		"shorter": {[]string{"Retry-After: 1"}, 5 * time.Minute},
		"endless": {[]string{"Retry-After: 99999999999999999999"}, 30 * day},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Reply("a.test/1", 429, "", c.headers...)
			r.seed("a.test/1", "a.test/2")
			r.run()
			r.wantNextAfter(c.wait)
		})
	}
}

func TestPromiseRevisit(t *testing.T) {
	for name, c := range map[string]struct {
		changes bool
		days    []time.Duration
	}{"changing": {true, []time.Duration{8, 4, 2, 2}}, "steady": {false, []time.Duration{8, 16, 20, 20}}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.crawl.MinRevisit, r.crawl.Revisit, r.crawl.MaxRevisit = policy.Duration(2*day), policy.Duration(8*day), policy.Duration(20*day)
			r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, testbed.HTML(map[bool]string{true: fmt.Sprint(len(r.Requests())), false: "same"}[c.changes]))
			})
			r.seed("a.test/")
			r.run()
			for _, days := range c.days {
				r.wantNextAfter(days * day)
			}
		})
	}
}

// Field fault conditional-get-ineffective.
func TestPromiseValidators(t *testing.T) {
	r := newRig(t)
	const tag, date = `W/"v1é"`, "Tuesday, 01-Jan-19 10:00:00 GMT"
	for path, body := range map[string]string{"/feed.xml": `<?xml version="1.0"?><rss/>`, "/page": testbed.HTML("text")} {
		r.Handle("a.test"+path, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("If-None-Match") == tag && request.Header.Get("If-Modified-Since") == date {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			w.Header().Set("ETag", tag)
			w.Header().Set("Last-Modified", date)
			_, _ = io.WriteString(w, body)
		})
		r.seed("a.test" + path)
	}
	r.run()
	testbed.Equal(t, "304s on the second poll", r.runAfter(200 * day).Outcomes[store.Unchanged], 2)
	testbed.Equal(t, "304s on the third", r.runAfter(200 * day).Outcomes[store.Unchanged], 2)
	r.wantKept("a.test/page")
}

func TestClockSteppingBackShortensNoWait(t *testing.T) {
	r := newRig(t)
	r.crawl.DailyCap = 2
	r.Reply("busy.test/1", 503, "")
	r.seed("busy.test/1", "full.test/1", "full.test/2")
	r.run()
	r.clock.Advance(-2 * time.Hour)
	r.seed("busy.test/2", "full.test/3")
	r.run()
	testbed.Equal(t, "requests", len(r.Requests()), 4)
	r.runAfter(27 * time.Hour)
	testbed.Equal(t, "requests once the time has come", len(r.Requests()), 8)
}

func TestPriorityOrdersSitesAndURLs(t *testing.T) {
	r := newRig(t)
	r.crawl.Workers = 1
	r.seedWith(store.Seed{URL: r.url("a.test/a")}, store.Seed{URL: r.url("b.test/low")}, store.Seed{URL: r.url("b.test/high"), Priority: 7})
	r.run()
	testbed.Equal(t, "order", r.Paths(), "/robots.txt /high /low /robots.txt /a")
}
