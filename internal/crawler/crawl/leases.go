package crawl

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

const (
	renewAfter = store.LeaseTime / 5
	// A visit that cannot renew hangs up before anyone else may take its site.
	hangUpAfter = store.LeaseTime - time.Second
)

// leaseKeeper renews the leases of visits under way.
type leaseKeeper struct {
	store *store.Store
	mu    sync.Mutex
	held  map[store.Lease]*holding
}

type holding struct {
	renewedAt time.Time
	hangUp    *time.Timer
}

// hold returns a context that ends if the lease, asked for at since, may be lost.
func (k *leaseKeeper) hold(ctx context.Context, lease store.Lease, since time.Time) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	h := &holding{renewedAt: since, hangUp: time.AfterFunc(hangUpAfter-time.Since(since), cancel)}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.held == nil {
		k.held = map[store.Lease]*holding{}
	}
	k.held[lease] = h
	return ctx, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, lease)
		h.hangUp.Stop()
		cancel()
	}
}

func (k *leaseKeeper) keep(ctx context.Context) {
	for sleep(ctx, renewAfter/2) == nil {
		due := k.due()
		if len(due) == 0 {
			continue
		}
		asked := time.Now()
		if lost, err := k.store.Renew(ctx, due); err == nil {
			k.renewed(due, lost, asked)
		}
	}
}

func (k *leaseKeeper) due() (due []store.Lease) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for lease, h := range k.held {
		if time.Since(h.renewedAt) > renewAfter {
			due = append(due, lease)
		}
	}
	return due
}

func (k *leaseKeeper) renewed(leases, lost []store.Lease, asked time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, lease := range leases {
		switch h := k.held[lease]; {
		case h == nil:
		case slices.Contains(lost, lease):
			h.hangUp.Reset(0)
		default:
			h.renewedAt = asked
			h.hangUp.Reset(hangUpAfter - time.Since(asked))
		}
	}
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}
