package visit

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// A visit that cannot renew hangs up before anyone else may take its site.
const hangUpAfter = frontier.LeaseTime - time.Second

// leaseKeeper knows the leases of visits under way.
type leaseKeeper struct {
	mu   sync.Mutex
	held map[frontier.Lease]*holding
}

type holding struct {
	renewedAt time.Time
	hangUp    *time.Timer
}

// hold returns a context that ends if the lease, asked for at since, may be lost.
func (k *leaseKeeper) hold(ctx context.Context, lease frontier.Lease, since time.Time) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	h := &holding{renewedAt: since, hangUp: time.AfterFunc(hangUpAfter-time.Since(since), cancel)}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held[lease] = h
	return ctx, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, lease)
		h.hangUp.Stop()
		cancel()
	}
}

// KeepLeases renews the leases of visits under way, until ctx ends.
func (v *Visitor) KeepLeases(ctx context.Context) {
	for process.Sleep(ctx, v.Timing.Renew/2) == nil {
		due := v.leases.olderThan(v.Timing.Renew)
		if len(due) == 0 {
			continue
		}
		asked := time.Now()
		if lost, err := v.Store.Frontier.Renew(ctx, due); err == nil {
			v.leases.renewed(due, lost, asked)
		}
	}
}

func (k *leaseKeeper) olderThan(age time.Duration) (due []frontier.Lease) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for lease, h := range k.held {
		if time.Since(h.renewedAt) > age {
			due = append(due, lease)
		}
	}
	return due
}

func (k *leaseKeeper) renewed(leases, lost []frontier.Lease, asked time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, lease := range leases {
		h := k.held[lease]
		switch {
		case h == nil: // its visit has ended meanwhile
		case slices.Contains(lost, lease):
			h.hangUp.Reset(0)
		default:
			h.renewedAt = asked
			h.hangUp.Reset(hangUpAfter - time.Since(asked))
		}
	}
}
