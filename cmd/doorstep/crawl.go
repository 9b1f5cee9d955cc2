package main

import (
	"context"
	"errors"
	"fmt"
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
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/store"
)

type crawlCommand struct {
	Once    bool     `help:"Exit when every queued URL is fetched, refused or put off."`
	URLs    []string `arg:"" optional:"" name:"url" help:"Seeds to add first."`
	Metrics string   `help:"Serve Prometheus metrics at this address." placeholder:"HOST:PORT"`
	seedOptions
}

func (c crawlCommand) Run(e *environment) error {
	seeds, err := c.parse(c.URLs)
	if err == nil {
		err = e.openExistingIf(c.Once && len(c.URLs) == 0)
	}
	var crawler *crawl.Crawler
	if err == nil {
		crawler, err = e.crawler()
	}
	if err == nil {
		err = e.store.Publish(e.ctx, e.config.Policy(), store.ByCrawl)
	}
	if err == nil && len(seeds) > 0 {
		var result store.Seeded
		result, err = e.addSeeds(seeds, c.by(), nil)
		for _, entry := range result.Fetched {
			note("note: %s", e.whenDue(entry))
		}
	}
	if err == nil {
		err = errors.Join(e.store.ReviewQueue(e.ctx), e.store.ApplyUses(e.ctx, visit.JudgeOf))
	}
	if err != nil {
		return err
	}
	started := time.Now()
	err = c.crawl(e, crawler)
	backlog, unread := e.store.Backlog(context.WithoutCancel(e.ctx))
	terminal.Summary(crawler.Stats.Snapshot(), backlog, time.Since(started))
	failing, uncounted := e.store.CountFailing(context.WithoutCancel(e.ctx))
	if failing > 0 {
		note(`note: sites that are failing: %d; "doorstep status" says why`, failing)
	}
	return errors.Join(err, unread, uncounted)
}

func (c crawlCommand) crawl(e *environment, crawler *crawl.Crawler) error {
	listener, err := listen(e.ctx, "--metrics", &c.Metrics)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(e.ctx)
	var helpers sync.WaitGroup
	if listener != nil {
		helpers.Go(func() { _ = serveHTTP(ctx, listener, metrics.New(e.store, crawler.Stats).Handler()) }) // the crawl goes on without them
	}
	helpers.Go(func() { chores.Repeat(ctx, e.log, e.chores()) })
	if !c.Once {
		helpers.Go(func() { e.logProgress(ctx, crawler.Stats) })
	}
	helpers.Go(func() { terminal.Follow(ctx, crawler.Stats) })
	if c.Once {
		err = crawler.Once(ctx)
	} else {
		crawler.Run(ctx)
	}
	stop()
	helpers.Wait()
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
	return fetch.New(e.store, fetch.Options{
		Resolver: e.resolver(), AllowPrivate: e.config.Network.AllowPrivate, Reachable: e.config.Policy().Reachable(),
	})
}

func (e *environment) crawler() (*crawl.Crawler, error) {
	// A crawl's heap is small and short-lived, so collecting less often costs little memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
	if !e.config.Policy().Reachable() {
		e.log.Warn(fetch.ErrAnonymous.Error())
	}
	hasVersions, _ := e.store.HasVersions(e.ctx) // a store that fails is reported next
	if hasVersions && !e.config.Crawl.Archives() {
		e.log.Warn(`crawl.keep is no longer "versions", so each page's earlier versions are deleted when it is next read`)
	}
	visitor, err := e.visitor()
	if err != nil {
		return nil, err
	}
	return crawl.New(visitor), nil
}

func (e *environment) visitor() (*visit.Visitor, error) {
	policy, local := e.config.Policy(), e.config.LocalURL()
	sign, err := botauth.RequestSigner(e.ctx, policy.Bot.Signature, e.config.URL(), e.store)
	if errors.Is(err, botauth.ErrNoKey) {
		return nil, usageError{err}
	}
	if err != nil {
		return nil, err
	}
	options := visit.Options{Policy: policy, UserAgent: policy.UserAgent(local), LocalURL: local, Sign: sign, Log: e.log}
	return visit.NewVisitor(e.store, e.gate(), options), nil
}

func (e *environment) chores() []chores.Chore {
	judgePages := chores.Chore{Name: "judging stored pages under new uses", Every: time.Second, Do: func(ctx context.Context) error {
		return e.store.ApplyUses(ctx, visit.JudgeOf)
	}}
	return append([]chores.Chore{judgePages}, chores.OfStore(e.store, e.config.Crawl.Search, e.config.Store.Retention.Std())...)
}

type (
	pauseCommand  struct{ audited }
	resumeCommand struct{ audited }
)

func (c pauseCommand) Run(e *environment) error  { return e.setPaused(true, c.by()) }
func (c resumeCommand) Run(e *environment) error { return e.setPaused(false, c.by()) }

func (e *environment) setPaused(paused bool, by store.By) error {
	if err := e.openExisting(); err != nil {
		return err
	}
	if err := e.store.SetPaused(e.ctx, paused, by); err != nil {
		return err
	}
	fmt.Println(map[bool]string{true: "paused", false: "resumed"}[paused])
	return nil
}
