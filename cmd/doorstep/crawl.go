package main

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/metrics"
	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/crawl"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/policies"
)

type crawlCommand struct {
	Once    bool     `help:"Exit when every queued URL is fetched, refused or put off."`
	URLs    []string `arg:"" optional:"" name:"url" help:"Seeds to add first."`
	Metrics string   `help:"Serve Prometheus metrics at this address." placeholder:"HOST:PORT"`
	seedOptions
}

func (c crawlCommand) Run(e *environment) error {
	crawler, err := c.prepare(e)
	if err != nil {
		return err
	}
	started := time.Now()
	err = c.crawl(e, crawler)
	return errors.Join(err, e.summarise(crawler.Stats.Snapshot(), time.Since(started)))
}

// prepare publishes the policy, adds the seeds, and brings the queue and the stored pages up to date with both.
func (c crawlCommand) prepare(e *environment) (*crawl.Crawler, error) {
	seeds, err := c.parse(c.URLs)
	if err != nil {
		return nil, err
	}
	if err := e.openQueue(store.Options{MustExist: c.Once && len(c.URLs) == 0}); err != nil {
		return nil, err
	}
	crawler, err := e.crawler()
	if err != nil {
		return nil, err
	}
	if err := e.store.Publish(e.ctx, e.config.Policy(), policies.ByCrawl); err != nil {
		return nil, err
	}
	if len(seeds) > 0 {
		seeded, err := e.addSeeds(seeds, c.by(), nil)
		for _, entry := range seeded.Fetched {
			note("note: %s", e.whenDue(entry))
		}
		if err != nil {
			return nil, err
		}
	}
	if c.Once {
		// A site whose record is gone belongs in this run.
		if err := lookout.Recheck(e.ctx, e.store, e.resolver()); err != nil {
			return nil, err
		}
	}
	return crawler, errors.Join(e.store.ReviewQueue(e.ctx), e.store.ApplyPolicy(e.ctx, visit.JudgeOf))
}

// openQueue opens the store for a command that gives the built-in crawler work, unless that crawler is off.
func (e *environment) openQueue(options store.Options) error {
	if err := e.loadConfig(); err != nil {
		return err
	}
	if e.config.Bot.IsOwn() {
		return usageError{policy.ErrOwnCrawler}
	}
	if err := e.openConfigured(options); err != nil {
		return err
	}
	published, err := e.store.Policies.Published(e.ctx)
	if err == nil && published.Bot.IsOwn() {
		return usageErrorf("on the bot page, %w", policy.ErrOwnCrawler)
	}
	return err
}

func (e *environment) summarise(counts visit.Counts, took time.Duration) error {
	ctx := context.WithoutCancel(e.ctx) // a crawl usually ends by a signal
	backlog, unread := e.store.Frontier.Backlog(ctx)
	terminal.Summary(counts, backlog, took)
	failing, uncounted := e.store.Reports.CountFailing(ctx)
	if failing > 0 {
		note(`note: sites that are failing: %d; "doorstep status" says why`, failing)
	}
	return errors.Join(unread, uncounted)
}

func (c crawlCommand) crawl(e *environment, crawler *crawl.Crawler) error {
	listener, err := listen(e.ctx, "--metrics", &c.Metrics)
	if err != nil {
		return err
	}
	if e.config.Crawl.Search && e.config.Crawl.MinDelay > 0 {
		process.AddThreads() // indexing that gives way to the pace would still keep one from the crawl
	}
	ctx, stop := context.WithCancel(e.ctx)
	var background sync.WaitGroup
	if listener != nil {
		handler := metrics.New(e.store, crawler.Stats).Handler()
		background.Go(func() { _ = serveHTTP(ctx, listener, handler) }) // the crawl goes on without them
	}
	upkeep := append(e.chores(), limitingCrawlGarbage)
	if !c.Once {
		upkeep = append(upkeep, chores.OfClock(e.store), chores.OfRecords(e.store, e.resolver()))
	}
	background.Go(func() { chores.Repeat(ctx, e.log, upkeep) })
	background.Go(func() { terminal.Follow(ctx, crawler.Stats) })
	if c.Once {
		err = crawler.Once(ctx)
	} else {
		background.Go(func() { e.logProgress(ctx, crawler.Stats) })
		crawler.Run(ctx)
	}
	stop()
	background.Wait()
	if !c.Once || err != nil {
		return err
	}
	err = chores.Finish(e.ctx, e.store, e.chores())
	if errors.Is(err, store.ErrLongReader) {
		note("note: erasing is left to the next run, because %s", store.ErrLongReader)
		return nil
	}
	return err
}

func (e *environment) resolver() *net.Resolver { return fetch.NewResolver(e.config.Network.DNSServer) }

func (e *environment) gate() *fetch.Gate {
	return fetch.New(e.store.Exclusions, fetch.Options{
		Lookout:  lookout.New(e.store, e.resolver(), e.config.Crawl.RobotsTTL.Std()),
		Resolver: e.resolver(), AllowPrivate: e.config.Network.AllowPrivate, Reachable: e.config.Policy().Reachable(),
	})
}

func (e *environment) crawler() (*crawl.Crawler, error) {
	// A crawl's heap is small and short-lived, so collecting less often costs little memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	if !e.config.Policy().Reachable() && !e.config.Bot.IsOwn() {
		e.log.Warn(fetch.ErrAnonymous.Error())
	}
	visitor, err := e.visitor()
	if err != nil {
		return nil, err
	}
	return crawl.New(visitor), nil
}

func (e *environment) visitor() (*visit.Visitor, error) {
	own, local := e.config.Policy(), e.config.LocalURL()
	sign, err := botauth.RequestSigner(e.ctx, own.Bot.Signature, e.config.URL(), e.store.Keys, e.store.Now)
	if errors.Is(err, botauth.ErrNoKey) {
		return nil, usageError{err}
	}
	if err != nil {
		return nil, err
	}
	options := visit.Options{Policy: own, UserAgent: own.UserAgent(local), LocalURL: local, Sign: sign, Log: e.log}
	return visit.NewVisitor(e.store, e.gate(), options), nil
}

var limitingCrawlGarbage = chores.Chore{Name: "limiting garbage", Every: 250 * time.Millisecond, Do: process.LimitCrawlGarbage}

func (e *environment) chores() []chores.Chore {
	judge := func(ctx context.Context) error { return e.store.ApplyPolicy(ctx, visit.JudgeOf) }
	judgePages := chores.Chore{Name: "judging stored pages under new uses", Every: time.Second, Do: judge}
	ofStore := chores.OfStore(e.store, e.config.Crawl.Search, e.config.Store.Retention.Std())
	return append([]chores.Chore{judgePages}, ofStore...)
}

// logProgress sums the crawl up a minute after the start, then less and less often, and only after requests.
func (e *environment) logProgress(ctx context.Context, stats *visit.Stats) {
	const longestGap = 10 * time.Minute
	var last visit.Counts
	for gap := time.Minute; process.Sleep(ctx, gap) == nil; gap = min(2*gap, longestGap) {
		counts := stats.Snapshot()
		if counts.Requests == last.Requests {
			continue
		}
		status, err := e.store.Reports.Status(ctx)
		if err != nil {
			continue // the crawler logs a store that does not answer
		}
		more := func(outcome frontier.Outcome) int { return counts.Outcomes[outcome] - last.Outcomes[outcome] }
		e.log.Info("crawled since the last summary", "requests", counts.Requests-last.Requests,
			"kept", more(frontier.Kept), "unchanged", more(frontier.Unchanged),
			"failed", more(frontier.Failed), "refused", more(frontier.Refused),
			"queued", status.Queued, "pages", status.Pages, "failing_sites", status.Failing)
		last = counts
	}
}
