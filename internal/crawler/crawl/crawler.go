// Package crawl decides which site is next and what to do with its answers.
package crawl

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// pollInterval is how soon work from other processes is noticed.
	pollInterval = 250 * time.Millisecond
	// A single run gives up on a store that has not answered for this long.
	oncePatience = 15 * time.Second
)

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Options configures a crawler.
type Options struct {
	Policy    policy.Policy
	UserAgent string
	// LocalURL stands for server.public_url in the other bots' user agents while that is not set.
	LocalURL string
	Sign     func(*http.Request) error
	Log      *slog.Logger
}

// Crawler is one process's share of the crawl.
type Crawler struct {
	store *store.Store
	gate  *fetch.Gate
	Options
	names   []string
	digest  store.Digest
	builtIn *Sender
	senders map[string]*Sender

	Stats     Stats
	leases    leaseKeeper
	addresses addressQueue
	budget    budget
	notices   *process.Warnings
}

// New makes a crawler. Its policy must have been published.
func New(st *store.Store, gate *fetch.Gate, options Options) *Crawler {
	c := &Crawler{
		store: st, gate: gate, Options: options, names: options.Policy.Bot.Names(), digest: store.DigestOf(options.Policy),
		leases: leaseKeeper{store: st}, budget: newBudget(), notices: process.NewWarnings(options.Log),
	}
	c.introduce()
	return c
}

// Run crawls until ctx ends. It outlasts pauses and failures of the store.
func (c *Crawler) Run(ctx context.Context) { _ = c.run(ctx, endOfTime) }

// Once crawls until every URL due now is fetched, refused or put off.
func (c *Crawler) Once(ctx context.Context) error { return c.run(ctx, c.store.Now()) }

func (c *Crawler) run(ctx context.Context, horizon time.Time) error {
	ctx, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	d := dispatcher{Crawler: c, horizon: horizon, active: workload{}, finished: make(chan *visit, c.Policy.Crawl.Workers), name: workerName()}
	helpers.Go(func() { c.leases.keep(ctx) })
	err := d.loop(ctx)
	stop()
	for len(d.active) > 0 {
		delete(d.active, <-d.finished)
	}
	helpers.Wait()
	d.report(context.WithoutCancel(ctx), store.Stopped)
	return err
}
