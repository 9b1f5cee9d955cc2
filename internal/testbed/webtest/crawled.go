package webtest

import (
	"log/slog"
	"net/netip"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/crawl"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// Crawler is a real crawler behind a rig's pages, with sites for it to visit.
type Crawler struct {
	rig *Rig
	Web *testbed.Web
	// KeepsScheme lets a check ask over https, which the server that it is sent to does not speak.
	KeepsScheme bool
}

// Unpaced takes the crawler's delays and the tools' limit away, before adjust has its say.
func Unpaced(adjust func(*config.Config)) func(*config.Config) {
	return func(c *config.Config) {
		c.Crawl.MinDelay, c.Crawl.AddressDelay, c.Crawl.LatencyFactor, c.Server.ToolsPerHour = 0, 0, 0, 0
		if adjust != nil {
			adjust(c)
		}
	}
}

// NewCrawler starts the sites. Nothing visits them until Crawl is called.
func (r *Rig) NewCrawler() *Crawler {
	return &Crawler{rig: r, Web: testbed.NewWeb(r.T, r.Clock.Now)}
}

// URL returns the address of a route such as "a.test/page".
func (c *Crawler) URL(route string) site.URL {
	u, err := site.ParseURL(c.Web.URL(route))
	testbed.Must(c.rig, err)
	return u
}

// Seed queues a route.
func (c *Crawler) Seed(route string) {
	r := c.rig
	_, err := r.Store.Frontier.AddSeeds(r.Context(), []frontier.Seed{{URL: c.URL(route), MaxDepth: policy.MaxDepth}}, nil)
	testbed.Must(r, err)
}

// Crawl does all that is due, chores included.
func (c *Crawler) Crawl() {
	r := c.rig
	r.Helper()
	upkeep := chores.OfStore(r.Store, false, 30*policy.Day)
	testbed.Must(r, chores.Once(r.Context(), append(upkeep, chores.OfProofs(r.Store, r.Front.Resolver))))
	c.useTestPort()
	gate := fetch.New(r.Store.Exclusions, fetch.Options{
		Lookout:  lookout.New(r.Store, r.Front.Resolver, r.Front.Config.Crawl.RobotsTTL.Std()),
		Resolver: r.Front.Resolver, AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	})
	options := visit.Options{Policy: r.Front.Config.Policy(), UserAgent: "DoorstepBot", Log: slog.New(slog.NewTextHandler(r.Output(), nil))}
	testbed.Must(r, crawl.New(visit.NewVisitor(r.Store, gate, options)).Once(r.Context()))
	testbed.Must(r, chores.Finish(r.Context(), r.Store, upkeep))
}

// useTestPort sends checks, which ask on the default port, to the test's own server.
func (c *Crawler) useTestPort() {
	port := ":" + c.URL("a.test/").Port
	testbed.Exec(c.rig, c.rig.StoreURL, `UPDATE errands SET url = replace(url, '.test/', '.test`+port+`/') WHERE purpose = 'proof'`)
	if !c.KeepsScheme {
		testbed.Exec(c.rig, c.rig.StoreURL, `UPDATE errands SET url = replace(url, 'https://', 'http://') WHERE purpose = 'proof'`)
	}
}
