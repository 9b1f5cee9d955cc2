package crawl

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// LongestWait is how long a relayed request may have to wait for its turn.
	LongestWait = 30 * time.Second
	// A delay of exactly LongestWait must still be waited for.
	waitSlack = 500 * time.Millisecond

	// A waiting guest looks ahead after firstLook, and then ever less often.
	firstLook, rarestLook = 100 * time.Millisecond, 5 * time.Second
	// Each look holds a robots.txt in memory.
	mostLooksAtOnce = 16

	errandsPerPoll = 64
)

// ErrStopping is what waiting requests get when the process ends.
var ErrStopping = errors.New("the proxy is shutting down")

// Relay sends other crawlers' requests, through the same visits as the built-in crawler's own.
type Relay struct {
	*Crawler
	life  context.Context
	end   context.CancelCauseFunc
	looks chan struct{}

	mu      sync.Mutex
	lines   map[site.Site]*line
	serving sync.WaitGroup
}

// NewRelay makes a relay. Its policy must have been published, and Run must run beside it.
func NewRelay(st *store.Store, gate *fetch.Gate, options Options) *Relay {
	life, end := context.WithCancelCause(context.Background())
	return &Relay{Crawler: New(st, gate, options), life: life, end: end, looks: make(chan struct{}, mostLooksAtOnce), lines: map[site.Site]*line{}}
}

// Run keeps the relay's leases until ctx ends. It also runs errands, since there may be no other worker.
func (r *Relay) Run(ctx context.Context) {
	var helpers sync.WaitGroup
	helpers.Go(func() { r.leases.keep(ctx) })
	helpers.Go(func() { r.noteRunning(ctx) })
	for sleep(ctx, pollInterval) == nil {
		if err := r.callForErrands(ctx); err != nil {
			r.notices.Warn(ctx, "the proxy cannot look for errands", err)
		}
	}
	r.mu.Lock()
	r.end(ErrStopping)
	r.mu.Unlock()
	r.serving.Wait()
	helpers.Wait()
}

func (r *Relay) noteRunning(ctx context.Context) {
	for noted := 0; ctx.Err() == nil; _ = sleep(ctx, store.ProxyInterval) {
		requests := r.Stats.Snapshot().Requests
		if r.store.NoteInspecting(ctx, requests-noted) == nil {
			noted = requests
		}
	}
}

func (r *Relay) callForErrands(ctx context.Context) error {
	names, err := r.store.SitesWithErrands(ctx, errandsPerPoll)
	if err != nil || len(names) == 0 {
		return err
	}
	err = r.mayFetch(ctx)
	if errors.Is(err, store.ErrPaused) || errors.Is(err, store.ErrSuperseded) {
		return nil
	}
	for _, name := range names {
		r.enter(name, func(l *line) { l.hasErrands = true })
	}
	return err
}

// mayFetch is what the gate will ask again for every request.
func (c *Crawler) mayFetch(ctx context.Context) error {
	control, err := c.store.Control(ctx)
	switch {
	case err != nil:
		return err
	case control.Paused:
		return store.ErrPaused
	case control.PolicyDigest != c.digest:
		return store.ErrSuperseded
	}
	return nil
}

// Send waits for the site's turn and sends a request to u. The body of the response must be closed.
// If the request's context ends with a cause of its own, an exchange under way is cut.
func (r *Relay) Send(request *http.Request, u site.URL, sender *Sender) (*http.Response, error) {
	g := newGuest(request, u, sender, r.store.Now())
	l := r.enter(u.Site, func(l *line) { l.guests = append(l.guests, g) })
	if l == nil {
		return nil, ErrStopping
	}
	got := l.await(g)
	if got.err != nil && !got.wasSent {
		r.logRefusal(g, got.err)
	}
	return got.response, got.err
}

// await returns what the line has for a guest. While the line is busy, the guest finds out for itself if it waits in vain.
func (l *line) await(g *guest) delivery {
	ctx := g.request.Context()
	look := time.NewTimer(firstLook)
	defer look.Stop()
	for interval := firstLook; ; {
		select {
		case got := <-g.deliveries:
			return got
		case <-ctx.Done():
			l.settle(g, delivery{err: context.Cause(ctx)})
			return <-g.deliveries
		case <-look.C:
			l.lookAhead(ctx, g)
		}
		interval = min(10*interval, rarestLook)
		untilDeadline := g.deadline().Sub(l.store.Now())
		look.Reset(min(interval, max(untilDeadline, firstLook)))
	}
}

func (r *Relay) logRefusal(g *guest, cause error) {
	reason, known := RefusalReasonOf(cause)
	if !known {
		return
	}
	refusal := store.ProxyRefusal{URL: g.url, Bot: g.sender.name, Reason: reason}
	if err := r.store.LogRefusal(r.life, refusal, g.sender.uses); err != nil {
		r.notices.Warn(r.life, "a refusal is missing from a site's history", err)
	}
}
