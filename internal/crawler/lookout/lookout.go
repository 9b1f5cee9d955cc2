// Package lookout looks for a site's opt-out record before anything is sent there, and again while it stands.
// What it finds becomes an exclusion, so its callers only have to wait for it and then ask the store.
package lookout

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// Lookout is safe for concurrent use.
type Lookout struct {
	store    *store.Store
	resolver *net.Resolver
	// ttl is how long an answer lasts.
	ttl    time.Duration
	memory *memory
	// A request that waits has a lane of its own, in which no batch can queue.
	requests, batches *lane

	mu       sync.Mutex
	underWay map[site.Site]*lookUp
}

// New makes a lookout that asks about a site again after ttl.
func New(st *store.Store, resolver *net.Resolver, ttl time.Duration) *Lookout {
	return &Lookout{
		store: st, resolver: resolver, ttl: ttl, memory: newMemory(), underWay: map[site.Site]*lookUp{},
		requests: &lane{width: 256}, batches: &lane{width: 64},
	}
}

// Knows is true while DNS has answered for the site, and is not to be asked again.
func (l *Lookout) Knows(name site.Site) bool {
	known := l.memory.recall(name)
	return known.wasAnswered && !known.isDue(l.store.Now(), l.ttl)
}

// Await returns once the store has what the site's record says. If DNS fails, its earlier
// answer still counts, and without one the error is proof.ErrRecordUnknown.
func (l *Lookout) Await(ctx context.Context, name site.Site) error {
	known := l.memory.recall(name)
	if known.isDue(l.store.Now(), l.ttl) {
		if err := l.start(name, l.requests).wait(ctx); err != nil {
			return err
		}
		known = l.memory.recall(name)
	}
	if !known.wasAnswered {
		return proof.ErrRecordUnknown
	}
	return nil
}

// lookUp serves everyone who asks about a site meanwhile, so it outlasts whoever began it.
type lookUp struct {
	// lane is the last in which it was queued. It is under the lookout's lock.
	lane     *lane
	hasBegun atomic.Bool
	done     chan struct{}
	// err is the store's.
	err error
}

func (u *lookUp) wait(ctx context.Context) error {
	select {
	case <-u.done:
		return u.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// start joins the site's look-up if it has one. A request does not wait for that one's turn in a batch.
func (l *Lookout) start(name site.Site, through *lane) *lookUp {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.underWay[name]
	if u == nil {
		u = &lookUp{done: make(chan struct{})}
		l.underWay[name] = u
	}
	if u.lane != through && u.lane != l.requests {
		u.lane = through
		through.add(func() { l.run(name, u) })
	}
	return u
}

func (l *Lookout) run(name site.Site, u *lookUp) {
	if u.hasBegun.Swap(true) {
		return
	}
	ctx := context.Background()
	finding := dnsrecord.LookUp(ctx, l.resolver, name, l.store.Now())
	u.err = l.store.Exclusions.FollowRecords(ctx, finding)
	learnt := l.memory.recall(name).after(finding, l.store.Now())
	if u.err != nil {
		learnt = knowledge{} // a record that could not be saved must not pass for none
	}
	l.memory.note(name, learnt)
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.underWay, name)
	close(u.done)
}
