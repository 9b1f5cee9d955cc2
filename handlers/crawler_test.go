package handlers

import (
	"log/slog"
	"net/netip"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/crawl"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

// crawledRig is the public pages with a real crawler behind them, and sites for it to visit.
type crawledRig struct {
	rig
	web *testbed.Web
}

func newCrawledRig(t *testing.T, adjust func(*config.Config)) crawledRig {
	t.Helper()
	r := newRig(t, func(c *config.Config) {
		c.Crawl.MinDelay, c.Crawl.AddressDelay, c.Crawl.LatencyFactor, c.Server.ToolsPerHour = 0, 0, 0, 0
		if adjust != nil {
			adjust(c)
		}
	})
	return crawledRig{r, testbed.NewWeb(t, r.Clock.Now)}
}

func (r crawledRig) url(route string) site.URL {
	u, err := site.ParseURL(r.web.URL(route))
	testbed.Must(r, err)
	return u
}

func (r crawledRig) seed(route string) {
	_, err := r.Store.AddSeeds(r.Context(), []store.Seed{{URL: r.url(route), MaxDepth: policy.MaxDepth}}, nil)
	testbed.Must(r, err)
}

// crawl does all that is due, chores included.
func (r crawledRig) crawl() {
	r.Helper()
	upkeep := chores.OfStore(r.Store, false, 30*policy.Day)
	testbed.Must(r, chores.Once(r.Context(), append(upkeep, chores.OfProofs(r.Store, r.Front.Resolver))))
	r.useTestPort()
	gate := fetch.New(r.Store, fetch.Options{Resolver: r.Front.Resolver, AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	options := crawl.Options{Policy: r.Front.Config.Policy(), UserAgent: "DoorstepBot", Log: slog.New(slog.NewTextHandler(r.Output(), nil))}
	testbed.Must(r, crawl.New(r.Store, gate, options).Once(r.Context()))
	testbed.Must(r, chores.Finish(r.Context(), r.Store, upkeep))
}

// useTestPort sends checks, which ask on the default port, to the test's own server.
func (r crawledRig) useTestPort() {
	port := ":" + r.url("a.test/").Port
	testbed.Exec(r, r.StoreURL, `UPDATE errands SET url = replace(replace(url, 'https://', 'http://'), '.test/', '.test`+port+`/') WHERE purpose = 'proof'`)
}

var checkFile = map[string][]string{"action": {"check"}, "method": {"file"}}

// proveByFile publishes a new link's token in place of any other, and has it checked.
func (r crawledRig) proveByFile(host string) (link string) {
	r.Helper()
	link, record := r.claim(host)
	r.web.Reply(host+proof.FilePath, 200, record)
	r.Want(r.Post(link, checkFile), 303)
	r.crawl()
	r.wantProved(link)
	return link
}

func (r rig) wantProved(link string) {
	r.Helper()
	r.Want(r.Get(link, wantJSON), 200, `"verified":true`)
}
