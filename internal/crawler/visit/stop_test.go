package visit_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Field fault optout-not-checked-at-dequeue.
func TestPromiseStop(t *testing.T) {
	r := newRig(t)
	r.Handle("a.test/0", func(w http.ResponseWriter, _ *http.Request) {
		r.OptOut("a.test")
		_, _ = io.WriteString(w, testbed.HTML("in flight", "/new"))
	})
	for i := range 10 {
		r.Seed(fmt.Sprint("a.test/", i))
	}
	r.RunOnce()
	r.RunAfter(400 * day)
	r.WantAsked("a.test", "/robots.txt /0")
	testbed.Equal(t, "stored pages", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM pages`), 0)
	testbed.Equal(t, "queued URLs", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM urls WHERE due_at IS NOT NULL`), 0)
}

// Field faults optout-www-not-covered, optout-trailing-dot, optout-port-mismatch,
// optout-idn-form-mismatch, optout-skipped-on-redirect, optout-www-strip-leaves-public-suffix
// and optout-www-stripped-as-character-set.
func TestExcludedSiteIsNeverRediscovered(t *testing.T) {
	r := newRig(t)
	r.Crawl.Scope = policy.ScopeWeb
	for _, typed := range []string{"a.test:8443", "bücher.example", "www.example", "www.web.example"} {
		name, err := site.Parse(typed)
		testbed.Must(t, err)
		r.OptOut(name)
	}
	stopped := []string{"a.test", "www.a.test", "a.test.", "www.a.test.", "xn--bcher-kva.example", "www.example", "web.example"}
	going := []string{"shop.a.test", "www2.a.test", "other.example", "eb.example"}
	links := []string{"/go", r.SecureURL("a.test/")}
	for _, host := range append(stopped, going...) {
		links = append(links, r.URL(host+"/"))
	}
	r.Page("b.test/", "links", links...)
	r.Redirect("b.test/go", r.URL("www.a.test/there"))
	r.Seed("b.test/", "www.a.test/seed")
	r.RunOnce()
	testbed.Equal(t, "requests to excluded hosts", r.Paths(stopped...), "")
	testbed.Equal(t, "look-ups", r.DNS.Asked("a.test")+r.DNS.Asked("www.a.test"), 0)
	for _, host := range going {
		r.WantAsked(host, "/robots.txt /")
	}
}

func TestEachScopeStopsOnlyWhatItCovers(t *testing.T) {
	r := newRig(t)
	r.Seed("a.test/blog/1", "a.test/blogger", "a.test/one", "a.test/one/more", "x.y.b.test/", "c.test/only")
	for scope, target := range map[site.Scope]string{site.ScopePrefix: "www.a.test/blog", site.ScopeURL: "a.test/%6Fne", site.ScopeDomain: "b.test"} {
		rule, err := site.ParseRule(scope, target)
		testbed.Must(t, err)
		_, err = r.Store.Exclusions.Exclude(t.Context(), []site.Rule{rule, {Scope: site.ScopeURL, Site: "c.test", Path: "/only"}}, usage.Everything, exclusion.FromStaff, staff)
		testbed.Must(t, err)
	}
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /blogger /one/more")
	testbed.Equal(t, "other requests", r.Paths("x.y.b.test", "c.test"), "")
}

func TestOptOutDuringHandshakeSendsNothing(t *testing.T) {
	r := newRig(t)
	r.OnHandshake(func(string) { r.OptOut("a.test") })
	r.Seed(r.SecureURL("a.test/"))
	r.RunOnce()
	testbed.Equal(t, "connections", r.Connections(), 1)
	r.WantAsked("a.test", "")
}

// Field faults go-transport-hidden-retry and go-http2-hidden-retry.
func TestNothingIsResentBehindTheSchedulersBack(t *testing.T) {
	r := newRig(t)
	r.Page("one.test/a", "a", "/b")
	r.Handle("one.test/b", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.Handle("two.test/*", func(http.ResponseWriter, *http.Request) { r.HangUp() })
	r.Seed("one.test/a")
	r.RunOnce()
	r.WantAsked("one.test", "/robots.txt /a /b")
	r.Seed(r.SecureURL("two.test/"))
	r.RunOnce()
	r.WantAsked("two.test", "/robots.txt")
	testbed.Equal(t, "protocol", r.Requests("two.test")[0].Protocol, 2)
	r.OptOut("one.test")
	r.RunAfter(6 * time.Minute)
	r.WantAsked("one.test", "/robots.txt /a /b")
	r.WantGap(5*time.Minute, 2, "two.test")
}

func TestLiftingResumesTheQueue(t *testing.T) {
	r := newRig(t)
	r.Seed("a.test/1", "a.test/2")
	r.OptOut("a.test")
	r.RunOnce()
	r.WantAsked("a.test", "")
	_, _, err := r.Store.Lift(t.Context(), exclusion.Lift{Rule: site.Site("a.test").Rule(), Sources: exclusion.Sources}, staff)
	testbed.Must(t, err)
	testbed.Must(t, r.Store.ReviewQueue(t.Context()))
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /1 /2")
}

func TestPauseAndANewPolicyStopAVisitUnderWay(t *testing.T) {
	for want, interrupt := range map[error]func(*rig) error{
		frontier.ErrPaused:     func(r *rig) error { return r.Store.Policies.SetPaused(r.Context(), true, staff) },
		frontier.ErrSuperseded: func(r *rig) error { return r.Store.Publish(r.Context(), policy.Default(), policies.ByServe) },
	} {
		t.Run(want.Error(), func(t *testing.T) {
			r := newRig(t)
			r.Handle("a.test/1", func(http.ResponseWriter, *http.Request) {
				if err := interrupt(r); err != nil {
					t.Error(err)
				}
			})
			r.Seed("a.test/1", "a.test/2")
			if err := r.NewCrawler().Once(t.Context()); !errors.Is(err, want) {
				t.Errorf("got %v", err)
			}
			r.WantAsked("a.test", "/robots.txt /1")
		})
	}
}

func TestPrivateAddressesAreRefusedAfterLookUp(t *testing.T) {
	r := newRig(t)
	r.DNS.SetAddress("inside.test", netip.MustParseAddr("127.0.1.1"))
	r.Seed("inside.test/")
	testbed.Equal(t, "outcomes", r.RunOnce().Outcomes, map[frontier.Outcome]int{frontier.NotPublic: 1})
}
