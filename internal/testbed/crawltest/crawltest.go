// Package crawltest runs the built-in crawler against a loopback web, for the tests of visit and crawl.
package crawltest

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/crawl"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Quick is the timing for tests.
var Quick = visit.Timing{
	Poll:         10 * time.Millisecond,
	Renew:        200 * time.Millisecond,
	CommitRetry:  100 * time.Millisecond,
	AddressRetry: 50 * time.Millisecond,
}

// Rig is a crawler, a store and a web on one movable clock. Its policy starts
// as the default one without delays.
type Rig struct {
	*testing.T
	*testbed.Web
	Clock    *testbed.Clock
	StoreURL string
	Store    *store.Store
	Policy   policy.Policy
	Crawl    *policy.Crawl
	Sign     func(*http.Request) error
	// ExpectedLog is a piece of the only warning that may be logged, and Logged is set once it is.
	ExpectedLog string
	Logged      atomic.Bool
}

// New makes the test parallel.
func New(t *testing.T) *Rig {
	t.Helper()
	t.Parallel()
	r := &Rig{T: t, Clock: &testbed.Clock{}, StoreURL: testbed.MigratedStoreURL(t), Policy: policy.Default()}
	r.Web = testbed.NewWeb(t, r.Clock.Now)
	r.Store = testbed.OpenStore(t, r.StoreURL, r.Clock.Now)
	r.Crawl = &r.Policy.Crawl
	r.Policy.Bot.Name = "ExampleBot"
	r.Crawl.MinDelay, r.Crawl.AddressDelay, r.Crawl.LatencyFactor, r.Crawl.DailyCap = 0, 0, 0, 0
	return r
}

// Address takes a route on the HTTP server, or a whole URL.
func (r *Rig) Address(address string) site.URL {
	r.Helper()
	if !strings.Contains(address, "://") {
		address = r.URL(address)
	}
	u, err := site.ParseURL(address)
	testbed.Must(r, err)
	return u
}

// Seed adds routes as seeds without a depth limit.
func (r *Rig) Seed(routes ...string) {
	r.Helper()
	for _, route := range routes {
		r.SeedWith(frontier.Seed{URL: r.Address(route), MaxDepth: policy.MaxDepth})
	}
}

// SeedWith adds seeds as they are given.
func (r *Rig) SeedWith(seeds ...frontier.Seed) {
	r.Helper()
	_, err := r.Store.Frontier.AddSeeds(r.Context(), seeds, nil)
	testbed.Must(r, err)
}

// NewCrawler stands for a restart too: it shares nothing with the last but the store.
func (r *Rig) NewCrawler() *crawl.Crawler {
	r.Helper()
	testbed.Must(r, r.Policy.Normalise())
	testbed.Must(r, r.Store.Publish(r.Context(), r.Policy, policies.ByServe))
	gate := fetch.New(r.Store.Exclusions, fetch.Options{
		Lookout:  lookout.New(r.Store, fetch.NewResolver(r.DNS.Addr()), r.Policy.Crawl.RobotsTTL.Std()),
		Resolver: fetch.NewResolver(r.DNS.Addr()), AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/24")}, Roots: r.Roots,
	})
	return crawl.New(visit.NewVisitor(r.Store, gate, visit.Options{
		Policy:    r.Policy,
		UserAgent: r.Policy.UserAgent("http://bot.test"),
		Sign:      r.Sign,
		Log:       slog.New(slog.NewTextHandler(complaints{r}, nil)),
		Timing:    Quick,
	}))
}

// complaints fails the test on a warning, which a retry would otherwise hide.
type complaints struct{ *Rig }

func (c complaints) Write(line []byte) (int, error) {
	if c.ExpectedLog == "" || !strings.Contains(string(line), c.ExpectedLog) {
		c.Errorf("the crawler logged: %s", line)
	}
	c.Logged.Store(true)
	return len(line), nil
}

// RunOnce crawls what is due, moving the clock over waits for a site's pace.
func (r *Rig) RunOnce() visit.Counts {
	r.Helper()
	crawler := r.NewCrawler()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	done := make(chan error)
	go func() { done <- crawler.Once(ctx) }()
	db := testbed.Raw(r, r.StoreURL)
	defer db.Close()
	for {
		select {
		case err := <-done:
			testbed.Must(r, err)
			testbed.Must(r, chores.Finish(ctx, r.Store, chores.OfStore(r.Store, r.Crawl.Search, 30*policy.Day)))
			return crawler.Stats.Snapshot()
		case <-time.After(Quick.Poll):
		}
		var next int64
		testbed.Must(r, db.QueryRow(`SELECT coalesce(min(CASE WHEN lease IS NULL THEN ready_at ELSE 0 END), 0) FROM sites
			WHERE lease IS NOT NULL OR waiting IN ('', 'pace') AND due_at < 1000000 AND ready_at IS NOT NULL`).Scan(&next))
		if wait := time.UnixMilli(next).Sub(r.Clock.Now()); wait > Quick.Poll {
			r.Clock.Advance(wait)
		}
	}
}

// RunAfter moves the clock and then crawls what is due.
func (r *Rig) RunAfter(wait time.Duration) visit.Counts {
	r.Helper()
	r.Clock.Advance(wait)
	return r.RunOnce()
}

// Start crawls in the background until the test ends.
func (r *Rig) Start() {
	crawler := r.NewCrawler()
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() { crawler.Run(ctx); close(done) }()
	r.Cleanup(func() { cancel(); <-done })
}

// OptOut may be called from a site's handler.
func (r *Rig) OptOut(name site.Site) {
	if _, err := testbed.OptOut(context.Background(), r.Store, []site.Site{name}); err != nil {
		r.Error(err)
	}
}

// Pages returns the stored pages by their routes.
func (r *Rig) Pages() map[string]corpus.Page {
	r.Helper()
	stored := map[string]corpus.Page{}
	for page, err := range r.Store.Pages.Select(r.Context(), pages.Selection{}) {
		testbed.Must(r, err)
		stored[page.URL.Host+page.URL.Target] = page
	}
	return stored
}

// WantKept checks that exactly these pages are stored.
func (r *Rig) WantKept(routes ...string) {
	r.Helper()
	var kept []string
	for route := range r.Pages() {
		kept = append(kept, route)
	}
	slices.Sort(kept)
	slices.Sort(routes)
	testbed.Equal(r, "kept pages", kept, routes)
}

// WantAsked checks all requests to a host, in order.
func (r *Rig) WantAsked(host, paths string) {
	r.Helper()
	testbed.Equal(r, "requests to "+host, r.Paths(host), paths)
}

// WantGap checks how many requests the hosts got, and how far apart.
func (r *Rig) WantGap(least time.Duration, requests int, hosts ...string) {
	r.Helper()
	log := r.Requests(hosts...)
	if gap := testbed.ShortestGap(log); gap < least || len(log) != requests {
		r.Errorf("%v: %d requests at least %s apart, want %d at least %s apart", hosts, len(log), gap, requests, least)
	}
}

// Asked counts the requests for one target.
func (r *Rig) Asked(host, target string) (times int) {
	for _, request := range r.Requests(host) {
		if request.Target == target {
			times++
		}
	}
	return times
}

// WantNextAfter checks that nothing goes to a.test just before a wait is over,
// and something just after.
func (r *Rig) WantNextAfter(wait time.Duration) {
	r.Helper()
	const host = "a.test"
	log := r.Requests(host)
	r.RunAfter(log[len(log)-1].Start.Add(wait - 20*time.Second).Sub(r.Clock.Now()))
	if got := len(r.Requests(host)); got != len(log) {
		r.Fatalf("%s was asked again before %s had passed: %s", host, wait, r.Paths(host))
	}
	if r.RunAfter(40 * time.Second); len(r.Requests(host)) == len(log) {
		r.Fatalf("%s was not asked again after %s: %s", host, wait, r.Paths(host))
	}
}

// Numbered fills a format with 0, 1 and so on.
func Numbered(format string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

// Meta writes a meta tag.
func Meta(name, content string) string { return `<meta name="` + name + `" content="` + content + `">` }
