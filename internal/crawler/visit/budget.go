package visit

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/doorstep-bot/doorstep/internal/process"
)

// Small files are free, so ordinary sites never wait for each other. Large ones
// draw on a budget that all of a process's workers share.
const (
	freeBodyBytes = 512 << 10
	bodiesBudget  = 64 << 20

	freeRulesBytes = 64 << 10
	rulesBudget    = 64 << 20
	// A robots.txt of very short lines grows this much when it is parsed.
	memoryPerRulesByte = 32
)

// budget is drawn on in the order of its fields, so that no two visits wait for each other.
type budget struct{ rules, bodies, cores *pool }

func newBudget() budget {
	// One core is left to the form.
	usable := max(1, process.Cores()-1)
	return budget{rules: newPool(rulesBudget), bodies: newPool(bodiesBudget), cores: newPool(int64(usable))}
}

type pool struct {
	size int64
	free *semaphore.Weighted
}

func newPool(size int64) *pool { return &pool{size: size, free: semaphore.NewWeighted(size)} }

// reservation is what one visit holds of a pool.
type reservation struct {
	from   *pool
	amount int64
}

// take waits for all that may be needed at once. Taking it bit by bit could leave every visit with half.
func (r *reservation) take(ctx context.Context, amount int64) error {
	amount = min(amount, r.from.size)
	if amount <= r.amount {
		return nil
	}
	r.free()
	if err := r.from.free.Acquire(ctx, amount); err != nil {
		return err
	}
	r.amount = amount
	return nil
}

func (r *reservation) free() {
	if r.amount > 0 {
		r.from.free.Release(r.amount)
		r.amount = 0
	}
}

type reservations struct{ rules, body, core reservation }

func (b budget) open() reservations {
	return reservations{
		rules: reservation{from: b.rules},
		body:  reservation{from: b.bodies},
		core:  reservation{from: b.cores},
	}
}

func (r *reservations) free() {
	r.core.free()
	r.body.free()
	r.rules.free()
}

// takeCore never waits long, since a core is not held during any other wait.
func (r *reservations) takeCore() {
	_ = r.core.take(context.Background(), 1) // only an ended context makes it fail
}

// Compute runs work on the rules or the body that are held. If either is large, it waits for a core.
func (v *View) Compute(work func()) {
	if v.reserved.rules.amount > 0 || v.reserved.body.amount > 0 {
		v.WithCore(work)
		return
	}
	work()
}

// WithCore runs long work on one of the cores that visits share. It may wait only inside WithoutCore.
func (v *View) WithCore(work func()) {
	v.reserved.takeCore()
	defer v.reserved.core.free()
	work()
}

// WithoutCore lets other visits compute during a wait in the middle of long work.
func (v *View) WithoutCore(wait func()) {
	v.reserved.core.free()
	defer v.reserved.takeCore()
	wait()
}
