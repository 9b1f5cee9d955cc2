package crawl

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

const day = policy.Day

var staff = store.By{Actor: "test"}

// rig is a crawler, a store and a web on one movable clock. Its policy starts
// as the default one without delays.
type rig struct {
	*testing.T
	*testbed.Web
	clock    *testbed.Clock
	storeURL string
	store    *store.Store
	policy   policy.Policy
	crawl    *policy.Crawl
	sign     func(*http.Request) error
	// expectedLog is a piece of the only warning that may be logged, and logged is set once it is.
	expectedLog string
	logged      atomic.Bool
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, clock: &testbed.Clock{}, storeURL: testbed.MigratedStoreURL(t), policy: policy.Default()}
	r.Web = testbed.NewWeb(t, r.clock.Now)
	r.store = testbed.OpenStore(t, r.storeURL, r.clock.Now)
	r.crawl = &r.policy.Crawl
	r.policy.Bot.Name = "ExampleBot"
	r.crawl.MinDelay, r.crawl.AddressDelay, r.crawl.LatencyFactor, r.crawl.DailyCap = 0, 0, 0, 0
	return r
}

func (r *rig) url(address string) site.URL {
	r.Helper()
	if !strings.Contains(address, "://") {
		address = r.URL(address)
	}
	u, err := site.ParseURL(address)
	testbed.Must(r, err)
	return u
}

func (r *rig) seed(routes ...string) {
	r.Helper()
	for _, route := range routes {
		r.seedWith(store.Seed{URL: r.url(route), MaxDepth: policy.MaxDepth})
	}
}

func (r *rig) seedWith(seeds ...store.Seed) {
	r.Helper()
	_, err := r.store.AddSeeds(r.Context(), seeds, nil)
	testbed.Must(r, err)
}

// newCrawler stands for a restart too: it shares nothing with the last but the store.
func (r *rig) newCrawler() *Crawler {
	r.Helper()
	testbed.Must(r, r.policy.Normalise())
	testbed.Must(r, r.store.Publish(r.Context(), r.policy, store.ByServe))
	gate := fetch.New(r.store, fetch.Options{
		Resolver: fetch.NewResolver(r.DNS.Addr()), AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/24")}, Roots: r.Roots,
	})
	return New(r.store, gate, Options{Policy: r.policy, UserAgent: r.policy.UserAgent("http://bot.test"), Sign: r.sign, Log: slog.New(slog.NewTextHandler(complaints{r}, nil))})
}

// complaints fails the test on a warning, which a retry would otherwise hide.
type complaints struct{ *rig }

func (c complaints) Write(line []byte) (int, error) {
	if c.expectedLog == "" || !strings.Contains(string(line), c.expectedLog) {
		c.Errorf("the crawler logged: %s", line)
	}
	c.logged.Store(true)
	return len(line), nil
}

// run crawls what is due, moving the clock over waits for a site's pace.
func (r *rig) run() Counts {
	r.Helper()
	crawler := r.newCrawler()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	done := make(chan error)
	go func() { done <- crawler.Once(ctx) }()
	db := testbed.Raw(r, r.storeURL)
	defer db.Close()
	for {
		select {
		case err := <-done:
			testbed.Must(r, err)
			testbed.Must(r, chores.Finish(ctx, r.store, chores.OfStore(r.store, r.crawl.Search, 30*day)))
			return crawler.Stats.Snapshot()
		case <-time.After(20 * time.Millisecond):
		}
		var next int64
		testbed.Must(r, db.QueryRow(`SELECT coalesce(min(CASE WHEN lease IS NULL THEN ready_at ELSE 0 END), 0) FROM sites
			WHERE lease IS NOT NULL OR waiting IN ('', 'pace') AND due_at < 1000000 AND ready_at IS NOT NULL`).Scan(&next))
		if wait := time.UnixMilli(next).Sub(r.clock.Now()); wait > pollInterval {
			r.clock.Advance(wait)
		}
	}
}

func (r *rig) runAfter(wait time.Duration) Counts {
	r.Helper()
	r.clock.Advance(wait)
	return r.run()
}

// start crawls in the background until the test ends.
func (r *rig) start() {
	crawler := r.newCrawler()
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() { crawler.Run(ctx); close(done) }()
	r.Cleanup(func() { cancel(); <-done })
}

func (r *rig) optOut(name site.Site) {
	if _, err := r.store.OptOut(context.Background(), []site.Site{name}); err != nil {
		r.Error(err)
	}
}

func (r *rig) pages() map[string]store.Page {
	r.Helper()
	pages := map[string]store.Page{}
	for page, err := range r.store.Pages(r.Context()) {
		testbed.Must(r, err)
		pages[page.URL.Host+page.URL.Target] = page
	}
	return pages
}

func (r *rig) wantKept(routes ...string) {
	r.Helper()
	var kept []string
	for route := range r.pages() {
		kept = append(kept, route)
	}
	slices.Sort(kept)
	slices.Sort(routes)
	testbed.Equal(r, "kept pages", kept, routes)
}

func (r *rig) wantAsked(host, paths string) {
	r.Helper()
	testbed.Equal(r, "requests to "+host, r.Paths(host), paths)
}

func (r *rig) wantGap(least time.Duration, requests int, hosts ...string) {
	r.Helper()
	log := r.Requests(hosts...)
	if gap := testbed.ShortestGap(log); gap < least || len(log) != requests {
		r.Errorf("%v: %d requests at least %s apart, want %d at least %s apart", hosts, len(log), gap, requests, least)
	}
}

func (r *rig) asked(host, target string) (times int) {
	for _, request := range r.Requests(host) {
		if request.Target == target {
			times++
		}
	}
	return times
}

// wantNextAfter checks that nothing goes to a.test just before a wait is over,
// and something just after.
func (r *rig) wantNextAfter(wait time.Duration) {
	r.Helper()
	const host = "a.test"
	log := r.Requests(host)
	r.runAfter(log[len(log)-1].Start.Add(wait - 20*time.Second).Sub(r.clock.Now()))
	if got := len(r.Requests(host)); got != len(log) {
		r.Fatalf("%s was asked again before %s had passed: %s", host, wait, r.Paths(host))
	}
	if r.runAfter(40 * time.Second); len(r.Requests(host)) == len(log) {
		r.Fatalf("%s was not asked again after %s: %s", host, wait, r.Paths(host))
	}
}
