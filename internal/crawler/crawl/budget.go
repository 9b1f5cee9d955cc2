package crawl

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
type budget struct{ rules, bodies, cores *share }

func newBudget() budget {
	// One core is left to the form.
	usable := max(1, process.Cores()-1)
	return budget{rules: newShare(rulesBudget), bodies: newShare(bodiesBudget), cores: newShare(int64(usable))}
}

type share struct {
	size int64
	free *semaphore.Weighted
}

func newShare(size int64) *share { return &share{size: size, free: semaphore.NewWeighted(size)} }

// loan is what one visit holds of a share.
type loan struct {
	from   *share
	amount int64
}

// take waits for all that may be needed at once. Taking it bit by bit could leave every visit with half.
func (l *loan) take(ctx context.Context, amount int64) error {
	amount = min(amount, l.from.size)
	if amount <= l.amount {
		return nil
	}
	l.giveBack()
	if err := l.from.free.Acquire(ctx, amount); err != nil {
		return err
	}
	l.amount = amount
	return nil
}

func (l *loan) giveBack() {
	if l.amount > 0 {
		l.from.free.Release(l.amount)
		l.amount = 0
	}
}

// loans is all that one visit holds.
type loans struct{ rules, body, core loan }

func (b budget) lend() loans {
	return loans{rules: loan{from: b.rules}, body: loan{from: b.bodies}, core: loan{from: b.cores}}
}

func (l *loans) giveBack() {
	l.core.giveBack()
	l.body.giveBack()
	l.rules.giveBack()
}

// takeCore never waits long, since a core is not held during any other wait.
func (l *loans) takeCore() {
	_ = l.core.take(context.Background(), 1) // only an ended context makes it fail
}

// compute runs work on a core of the budget's if the visit holds any large file.
func (l *loans) compute(work func()) {
	if l.rules.amount > 0 || l.body.amount > 0 {
		l.takeCore()
		defer l.core.giveBack()
	}
	work()
}

// withoutCore is for a wait in the middle of long work.
func (l *loans) withoutCore(wait func() error) error {
	l.core.giveBack()
	defer l.takeCore()
	return wait()
}
