package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/crawl"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/crawler/relay"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/policies"
)

var staff = audit.By{Actor: "test"}

// rig is inspecting proxies, a store and a web on one movable clock. Its policy
// starts as the default one without delays, with a search bot and a training bot.
type rig struct {
	*testing.T
	*testbed.Web
	clock  *testbed.Clock
	store  *store.Store
	policy policy.Policy
	crawl  *policy.Crawl
	sign   func(*http.Request) error
	tokens int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, clock: &testbed.Clock{}, policy: policy.Default()}
	r.Web = testbed.NewWeb(t, r.clock.Now)
	r.store = testbed.OpenStore(t, testbed.MigratedStoreURL(t), r.clock.Now)
	r.policy.Bots = []policy.OtherBot{{Name: "Finder", Uses: []usage.Use{usage.Search}}, {Name: "Trainer", Uses: []usage.Use{usage.TrainAI}}}
	r.crawl = &r.policy.Crawl
	r.crawl.MinDelay, r.crawl.AddressDelay, r.crawl.LatencyFactor, r.crawl.DailyCap = 0, 0, 0, 0
	r.Page("*", "text")
	return r
}

func (r *rig) gate() *fetch.Gate {
	return fetch.New(r.store.Exclusions, fetch.Options{
		Lookout:  lookout.New(r.store, fetch.NewResolver(r.DNS.Addr()), r.crawl.RobotsTTL.Std()),
		Resolver: fetch.NewResolver(r.DNS.Addr()), AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, Roots: r.Roots,
	})
}

func (r *rig) newVisitor() *visit.Visitor {
	r.Helper()
	testbed.Must(r, r.policy.Normalise())
	testbed.Must(r, r.store.Publish(r.Context(), r.policy, policies.ByServe))
	const page = "http://bot.test"
	return visit.NewVisitor(r.store, r.gate(), visit.Options{
		Policy: r.policy, UserAgent: r.policy.UserAgent(page), LocalURL: page, Sign: r.sign, Log: r.log(), Timing: crawltest.Quick,
	})
}

func (r *rig) log() *slog.Logger { return slog.New(slog.NewTextHandler(r.Output(), nil)) }

func (r *rig) inBackground(work func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { work(r.Context()) })
	r.Cleanup(running.Wait)
}

// start returns the address of a new proxy.
func (r *rig) start() string {
	r.Helper()
	quick := relay.Options{Linger: 50 * time.Millisecond, TurnPoll: 20 * time.Millisecond}
	proxy := NewInspecting(r.store, relay.New(r.newVisitor(), quick), r.log())
	proxy.timing.interval = 50 * time.Millisecond
	return r.serve(proxy)
}

// startBlind returns the address of a new proxy in tunnel mode.
func (r *rig) startBlind() string {
	proxy := New(r.store, r.gate(), r.log())
	proxy.timing = overInspected // a crowded machine must not look like a slow store
	return r.serve(proxy)
}

func (r *rig) serve(proxy *Proxy) string {
	server := httptest.NewUnstartedServer(proxy)
	server.Listener = Listener(server.Listener)
	server.Start()
	r.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	r.inBackground(proxy.Watch)
	return server.Listener.Addr().String()
}

func (r *rig) startBuiltInCrawler(seed string) {
	r.Helper()
	visitor := r.newVisitor()
	_, err := r.store.Frontier.AddSeeds(r.Context(), []frontier.Seed{{URL: r.url(seed), MaxDepth: policy.MaxDepth}}, nil)
	testbed.Must(r, err)
	r.inBackground(crawl.New(visitor).Run)
}

func (r *rig) url(route string) site.URL {
	r.Helper()
	u, err := site.ParseURL(r.SecureURL(route))
	testbed.Must(r, err)
	return u
}

func (r *rig) exclude(rule site.Rule, source exclusion.Source) {
	r.Helper()
	_, err := r.store.Exclusions.Exclude(r.Context(), []site.Rule{rule}, usage.Everything, source, staff)
	testbed.Must(r, err)
}

// crawler is an impolite client of a proxy.
type crawler struct {
	*rig
	client       *http.Client
	proxy        string
	token        secret.Token
	trustedRoots *x509.CertPool
}

func (r *rig) crawlerAs(bot, proxy string) *crawler {
	r.Helper()
	r.tokens++
	token, err := r.store.Accounts.CreateToken(r.Context(), fmt.Sprint("crawler", r.tokens), bot, accounts.Grants, staff)
	testbed.Must(r, err)
	root, err := r.store.Keys.EnsureProxyAuthority(r.Context(), staff)
	testbed.Must(r, err)
	c := &crawler{rig: r, proxy: proxy, token: token, trustedRoots: x509.NewCertPool()}
	c.trustedRoots.AppendCertsFromPEM(root.PEM())
	transport := &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: proxy, User: url.UserPassword("x", string(token))}),
		TLSClientConfig: &tls.Config{RootCAs: c.trustedRoots, MinVersion: tls.VersionTLS12},
	}
	r.Cleanup(transport.CloseIdleConnections)
	c.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c
}

// result is an answer as a crawler sees it. Its outcome is like "200", "403 robots" or "broken".
type result struct {
	outcome, body string
	header        http.Header
}

func (c *crawler) send(request *http.Request) result {
	response, err := c.client.Do(request)
	if err != nil {
		return result{outcome: "broken", body: err.Error()}
	}
	return resultOf(response)
}

func resultOf(response *http.Response) result {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return result{outcome: "broken", body: string(body)}
	}
	return result{strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get(denialHeader))), string(body), response.Header}
}

// request takes a route on the HTTPS server, or a whole URL.
func (c *crawler) request(ctx context.Context, method, route string, body io.Reader) *http.Request {
	if !strings.Contains(route, "://") {
		route = c.SecureURL(route)
	}
	request, err := http.NewRequestWithContext(ctx, method, route, body)
	if err != nil {
		panic(err)
	}
	return request
}

func (c *crawler) get(route string) result {
	return c.send(c.request(c.Context(), http.MethodGet, route, nil))
}

func (c *crawler) want(route, outcome string) result {
	c.Helper()
	got := c.get(route)
	if got.outcome != outcome {
		c.Errorf("%s: got %s, want %s\n%.200s", route, got.outcome, outcome, got.body)
	}
	return got
}

// wantTurnIn also shows that the time given is the real one: too soon a minute before it, and in time after it.
func (c *crawler) wantTurnIn(route string, wait time.Duration) {
	c.Helper()
	const leeway = 20 * time.Second
	seconds, _ := strconv.Atoi(c.want(route, "429 pace").header.Get("Retry-After"))
	told := time.Duration(seconds) * time.Second
	if told > wait+time.Second || told < wait-leeway {
		c.Fatalf("%s: told to come back in %s, want %s", route, told, wait)
	}
	c.clock.Advance(told - time.Minute)
	c.want(route, "429 pace")
	c.clock.Advance(time.Minute)
	c.want(route, "200")
}

// later sends a request in the background.
func (c *crawler) later(route string) <-chan result {
	answer := make(chan result, 1)
	go func() { answer <- c.get(route) }()
	return answer
}

// history is a site's requests and then its refusals, oldest first.
func (r *rig) history(name site.Site) string {
	r.Helper()
	fetches, err := r.store.Frontier.Fetches(r.Context(), name, 100)
	testbed.Must(r, err)
	refusals, err := r.store.Frontier.Denials(r.Context(), name, 100)
	testbed.Must(r, err)
	var lines []string
	for i := len(fetches) - 1; i >= 0; i-- {
		lines = append(lines, fmt.Sprint(fetches[i].Bot, " ", fetches[i].URL.Target, " ", fetches[i].Status, " ", fetches[i].Outcome))
	}
	for i := len(refusals) - 1; i >= 0; i-- {
		lines = append(lines, fmt.Sprint(refusals[i].Bot, " ", refusals[i].URL.Target, " refused ", refusals[i].Reason, " ×", refusals[i].Times))
	}
	return strings.Join(lines, "; ")
}
