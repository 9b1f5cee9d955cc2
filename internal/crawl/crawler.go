// Package crawl decides which site is next and what to do with its answers.
package crawl

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/policy"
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
	Sign      func(*http.Request) error
	Log       *slog.Logger
}

// Crawler is one process's share of the crawl.
type Crawler struct {
	store *store.Store
	gate  *fetch.Gate
	Options
	names  []string
	digest store.Digest

	Stats     Stats
	leases    leaseKeeper
	addresses addressQueue
	notices   notices
}

// New makes a crawler. Its policy must have been published.
func New(st *store.Store, gate *fetch.Gate, options Options) *Crawler {
	return &Crawler{
		store: st, gate: gate, Options: options, names: options.Policy.Bot.Names(), digest: store.DigestOf(options.Policy),
		leases: leaseKeeper{store: st}, notices: notices{log: options.Log},
	}
}

// Run crawls until ctx ends. It outlasts pauses and failures of the store.
func (c *Crawler) Run(ctx context.Context) { _ = c.run(ctx, endOfTime) }

// Once crawls until every URL due now is fetched, refused or put off.
func (c *Crawler) Once(ctx context.Context) error { return c.run(ctx, c.store.Now()) }

func (c *Crawler) run(ctx context.Context, horizon time.Time) error {
	ctx, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	d := dispatcher{Crawler: c, horizon: horizon, finished: make(chan struct{}, c.Policy.Crawl.Workers), name: workerName()}
	helpers.Go(func() { c.leases.keep(ctx) })
	err := d.loop(ctx)
	stop()
	for ; d.active > 0; d.active-- {
		<-d.finished
	}
	helpers.Wait()
	d.report(context.WithoutCancel(ctx), store.Stopped)
	return err
}

func workerName() string {
	host, _ := os.Hostname() // only a label
	return fmt.Sprintf("%s:%d", host, os.Getpid())
}

// dispatcher hands ready sites to visits.
type dispatcher struct {
	*Crawler
	horizon  time.Time
	name     string
	active   int
	finished chan struct{}

	state                 store.WorkerState
	checkedAt, reportedAt time.Time
	reported              int
}

func (d *dispatcher) loop(ctx context.Context) error {
	once, lastAnswer, away := d.horizon != endOfTime, time.Now(), false
	for ctx.Err() == nil {
		// Steps that waited for the store get to commit before their sites are taken
		// over, or the back-offs in them would be lost.
		if away && d.store.Ping(ctx) == nil {
			_ = sleep(ctx, 3*commitRetryInterval) // the next call sees ctx
		}
		away = false
		wait, err := d.dispatch(ctx)
		if err == nil && once && d.active == 0 {
			var unfinished bool
			if unfinished, err = d.store.Unfinished(ctx, d.horizon); err == nil && !unfinished {
				return nil
			}
		}
		switch {
		case err == nil:
			lastAnswer = time.Now()
		case once && (errors.Is(err, store.ErrPaused) || errors.Is(err, store.ErrSuperseded) || time.Since(lastAnswer) > oncePatience):
			return err
		default:
			d.notices.warn(ctx, "nothing is being fetched", err)
			wait, away = pollInterval, !errors.Is(err, store.ErrPaused) && !errors.Is(err, store.ErrSuperseded)
		}
		d.await(ctx, wait)
	}
	return ctx.Err()
}

func (d *dispatcher) await(ctx context.Context, wait time.Duration) {
	select {
	case <-d.finished:
		d.active--
	case <-time.After(wait):
	case <-ctx.Done():
	}
	for len(d.finished) > 0 {
		<-d.finished
		d.active--
	}
}

// dispatch starts what visits it can and says how long to wait for more.
func (d *dispatcher) dispatch(ctx context.Context) (time.Duration, error) {
	if err := d.obeyControl(ctx); err != nil || d.active == d.Policy.Crawl.Workers {
		return pollInterval, err
	}
	asked := time.Now()
	claims, next, err := d.store.ClaimSites(ctx, d.Policy.Crawl.Workers-d.active, d.horizon)
	for _, claim := range claims {
		d.active++
		go func() {
			defer func() { d.finished <- struct{}{} }()
			d.visit(ctx, claim, asked, d.horizon)
		}()
	}
	switch wait := next.Sub(d.store.Now()); {
	case len(claims) > 0:
		return 0, err
	case next.IsZero():
		return pollInterval, err
	default:
		return min(max(wait, 5*time.Millisecond), pollInterval), err
	}
}

// obeyControl saves claiming sites in vain; the gate asks again for every request.
func (d *dispatcher) obeyControl(ctx context.Context) error {
	if d.state == store.Working && time.Since(d.checkedAt) < pollInterval {
		return nil
	}
	control, err := d.store.Control(ctx)
	if err != nil {
		return err
	}
	state := store.Working
	switch {
	case control.PolicyDigest != d.digest:
		state, err = store.Superseded, d.superseded(ctx)
	case control.Paused:
		state, err = store.Paused, store.ErrPaused
	}
	if state != d.state || time.Since(d.reportedAt) > store.HeartbeatInterval {
		d.report(ctx, state)
	}
	d.state, d.checkedAt = state, time.Now()
	return err
}

func (d *dispatcher) superseded(ctx context.Context) error {
	published, err := d.store.Published(ctx)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w, which differs in %s; restart this worker with it", store.ErrSuperseded, strings.Join(published.Differences(d.Policy), ", "))
}

func (d *dispatcher) report(ctx context.Context, state store.WorkerState) {
	requests := d.Stats.Snapshot().Requests
	if err := d.store.Heartbeat(ctx, d.name, state, requests-d.reported); err == nil {
		d.reported = requests
	}
	d.reportedAt = time.Now()
}
