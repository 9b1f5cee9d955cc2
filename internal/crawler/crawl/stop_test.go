package crawl

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

// Field fault optout-not-checked-at-dequeue.
func TestPromiseStop(t *testing.T) {
	r := newRig(t)
	r.Handle("a.test/0", func(w http.ResponseWriter, _ *http.Request) {
		r.optOut("a.test")
		_, _ = io.WriteString(w, testbed.HTML("in flight", "/new"))
	})
	for i := range 10 {
		r.seed(fmt.Sprint("a.test/", i))
	}
	r.run()
	r.runAfter(400 * day)
	r.wantAsked("a.test", "/robots.txt /0")
	testbed.Equal(t, "stored pages", testbed.Count(t, r.storeURL, `SELECT count(*) FROM pages`), 0)
	testbed.Equal(t, "queued URLs", testbed.Count(t, r.storeURL, `SELECT count(*) FROM urls WHERE due_at IS NOT NULL`), 0)
}

// Field faults optout-www-not-covered, optout-trailing-dot, optout-port-mismatch,
// optout-idn-form-mismatch, optout-skipped-on-redirect, optout-www-strip-leaves-public-suffix
// and optout-www-stripped-as-character-set.
func TestExcludedSiteIsNeverRediscovered(t *testing.T) {
	r := newRig(t)
	r.crawl.Scope = policy.ScopeWeb
	for _, typed := range []string{"a.test:8443", "bücher.example", "www.example", "www.web.example"} {
		name, err := site.Parse(typed)
		testbed.Must(t, err)
		r.optOut(name)
	}
	stopped := []string{"a.test", "www.a.test", "a.test.", "www.a.test.", "xn--bcher-kva.example", "www.example", "web.example"}
	going := []string{"shop.a.test", "www2.a.test", "other.example", "eb.example"}
	links := []string{"/go", r.SecureURL("a.test/")}
	for _, host := range append(stopped, going...) {
		links = append(links, r.URL(host+"/"))
	}
	r.Page("b.test/", "links", links...)
	r.Redirect("b.test/go", r.URL("www.a.test/there"))
	r.seed("b.test/", "www.a.test/seed")
	r.run()
	testbed.Equal(t, "requests to excluded hosts", r.Paths(stopped...), "")
	testbed.Equal(t, "look-ups", r.DNS.Asked("a.test")+r.DNS.Asked("www.a.test"), 0)
	for _, host := range going {
		r.wantAsked(host, "/robots.txt /")
	}
}

func TestEachScopeStopsOnlyWhatItCovers(t *testing.T) {
	r := newRig(t)
	r.seed("a.test/blog/1", "a.test/blogger", "a.test/one", "a.test/one/more", "x.y.b.test/", "c.test/only")
	for scope, target := range map[site.Scope]string{site.ScopePrefix: "www.a.test/blog", site.ScopeURL: "a.test/%6Fne", site.ScopeDomain: "b.test"} {
		rule, err := site.ParseRule(scope, target)
		testbed.Must(t, err)
		_, err = r.store.Exclude(t.Context(), []site.Rule{rule, {Scope: site.ScopeURL, Site: "c.test", Path: "/only"}}, store.FromStaff, staff)
		testbed.Must(t, err)
	}
	r.run()
	r.wantAsked("a.test", "/robots.txt /blogger /one/more")
	testbed.Equal(t, "other requests", r.Paths("x.y.b.test", "c.test"), "")
}

func TestOptOutDuringHandshakeSendsNothing(t *testing.T) {
	r := newRig(t)
	r.OnHandshake(func(string) { r.optOut("a.test") })
	r.seed(r.SecureURL("a.test/"))
	r.run()
	testbed.Equal(t, "connections", r.Connections(), 1)
	r.wantAsked("a.test", "")
}

// Field faults go-transport-hidden-retry and go-http2-hidden-retry.
func TestNothingIsResentBehindTheSchedulersBack(t *testing.T) {
	r := newRig(t)
	r.Page("one.test/a", "a", "/b")
	r.Handle("one.test/b", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.Handle("two.test/*", func(http.ResponseWriter, *http.Request) { r.HangUp() })
	r.seed("one.test/a")
	r.run()
	r.wantAsked("one.test", "/robots.txt /a /b")
	r.seed(r.SecureURL("two.test/"))
	r.run()
	r.wantAsked("two.test", "/robots.txt")
	testbed.Equal(t, "protocol", r.Requests("two.test")[0].Protocol, 2)
	r.optOut("one.test")
	r.runAfter(6 * time.Minute)
	r.wantAsked("one.test", "/robots.txt /a /b")
	r.wantGap(5*time.Minute, 2, "two.test")
}

func TestLiftingResumesTheQueue(t *testing.T) {
	r := newRig(t)
	r.seed("a.test/1", "a.test/2")
	r.optOut("a.test")
	r.run()
	r.wantAsked("a.test", "")
	_, _, err := r.store.Lift(t.Context(), site.Site("a.test").Rule(), store.Sources, staff)
	testbed.Must(t, err)
	testbed.Must(t, r.store.ReviewQueue(t.Context()))
	r.run()
	r.wantAsked("a.test", "/robots.txt /1 /2")
}

func TestPauseAndANewPolicyStopAVisitUnderWay(t *testing.T) {
	for want, interrupt := range map[error]func(*rig) error{
		store.ErrPaused:     func(r *rig) error { return r.store.SetPaused(r.Context(), true, staff) },
		store.ErrSuperseded: func(r *rig) error { return r.store.Publish(r.Context(), policy.Default(), store.ByServe) },
	} {
		t.Run(want.Error(), func(t *testing.T) {
			r := newRig(t)
			r.Handle("a.test/1", func(http.ResponseWriter, *http.Request) {
				if err := interrupt(r); err != nil {
					t.Error(err)
				}
			})
			r.seed("a.test/1", "a.test/2")
			if err := r.newCrawler().Once(t.Context()); !errors.Is(err, want) {
				t.Errorf("got %v", err)
			}
			r.wantAsked("a.test", "/robots.txt /1")
		})
	}
}

func TestPrivateAddressesAreRefusedAfterLookUp(t *testing.T) {
	r := newRig(t)
	r.DNS.SetAddress("inside.test", netip.MustParseAddr("127.0.1.1"))
	r.seed("inside.test/")
	testbed.Equal(t, "outcomes", r.run().Outcomes, map[store.Outcome]int{store.NotPublic: 1})
}

func TestTakeoverCountsTheLostRequestAndWaits(t *testing.T) {
	r := newRig(t)
	r.crawl.MinDelay, r.crawl.DailyCap = policy.Duration(time.Minute), 3
	r.seed("a.test/1", "a.test/2")
	r.newCrawler()
	dead, _, err := r.store.ClaimSites(t.Context(), 1, endOfTime)
	testbed.Must(t, err)
	r.clock.Advance(store.LeaseTime + time.Second)
	takenOver := r.clock.Now()
	r.run()
	r.wantAsked("a.test", "/robots.txt /1")
	if first := r.Requests()[0].Start; first.Sub(takenOver) < time.Minute {
		t.Errorf("the first request came %s after the takeover", first.Sub(takenOver))
	}
	if err := r.store.Permit(t.Context(), dead[0].Lease, store.DigestOf(r.policy)); !errors.Is(err, store.ErrLeaseLost) {
		t.Errorf("the old holder's check gave %v", err)
	}
	if err := r.store.Complete(t.Context(), dead[0].Lease, &store.Step{}, &store.SiteState{}); !errors.Is(err, store.ErrLeaseLost) {
		t.Errorf("the old holder's write gave %v", err)
	}
}
