package crawl

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// A visit gives its site back after this many steps, so that others get a turn.
	maxSteps = 64
	// Every so many requests go to a due revisit, so that new URLs cannot starve them.
	revisitEvery = 4
)

// visit is one stay at a leased site. It is made of steps, and ends with the one that has a Rest.
type visit struct {
	*Crawler
	lease   store.Lease
	state   store.SiteState
	horizon time.Time
	session *fetch.Session
	loans   loans
	// rank orders the visits that wait for one address.
	rank     int
	progress progress

	sender *Sender
	// These two are set while a guest waits: when it gives up on its address, and whether it is still there.
	waitsUntil time.Time
	isWanted   func() error

	ticket      addressTicket
	appointment time.Time

	// takenOver is true until the last holder's disappearance has been counted against a URL.
	takenOver bool
	inHand    *store.Entry

	crawlDelay     time.Duration
	noRevisits     bool
	noErrands      bool
	doing          policy.Work
	rules          *originRules
	changedOrigins []changedOrigin
	seen           seenLinks
}

func (c *Crawler) newVisit(claim store.Claim, horizon time.Time) *visit {
	return &visit{
		Crawler: c, lease: claim.Lease, state: claim.SiteState, horizon: horizon, rank: rankOf(claim),
		loans: c.budget.lend(), takenOver: claim.TakenOver, seen: seenLinks{},
	}
}

// stay holds the lease, which was asked for at a time, while work runs. The site is given back even if that fails.
func (v *visit) stay(process context.Context, asked time.Time, work func(ctx, process context.Context) error) {
	ctx, done := v.leases.hold(process, v.lease, asked)
	defer done()
	v.session = v.gate.Obeying(sendersExclusions{v}).Session(v.permit, v.admit)
	defer v.loans.giveBack()
	defer v.survivePanic(process)
	if err := work(ctx, process); err != nil {
		v.giveUp(ctx, err)
	}
}

func (v *visit) permit(ctx context.Context) error {
	if v.isWanted != nil {
		if err := v.isWanted(); err != nil {
			return err
		}
	}
	return v.store.Permit(ctx, v.lease, v.digest)
}

// isAwaited is true while a proxy waits for the site.
func (v *visit) isAwaited() bool { return v.state.AwaitedUntil.After(v.store.Now()) }

// work returns nil once a step has given the site back.
func (v *visit) work(ctx, process context.Context) error {
	for range maxSteps {
		step, err := v.next(ctx)
		if err != nil {
			return err
		}
		if err := v.commit(process, step); err != nil {
			return err
		}
		if step.Rest != nil {
			return nil
		}
		if err := v.applyChangedRules(ctx, step); err != nil {
			return err
		}
		if v.isAwaited() {
			break
		}
	}
	return v.commit(process, v.leave(store.Rest{}))
}

// leave makes a step that only gives the site back.
func (v *visit) leave(rest store.Rest) *store.Step {
	rest.Asked = v.doing != policy.Crawling
	return &store.Step{Rest: &rest}
}

// leaveFor is leave after a hindrance that holds for the whole site.
func (v *visit) leaveFor(ctx context.Context, a answer) *store.Step {
	if a.hindrance != anonymous {
		return v.leave(a.rest)
	}
	v.notices.Warn(ctx, "public sites are not being fetched", fetch.ErrAnonymous)
	return v.leave(store.Rest{Until: v.store.Now().Add(time.Hour), Reason: store.WaitUnreachableBot})
}

// giveUp hands the site back after a failure, for any worker to try again shortly.
func (v *visit) giveUp(ctx context.Context, failure error) {
	v.session.Close()
	if errors.Is(failure, store.ErrLeaseLost) {
		return
	}
	if !errors.Is(failure, store.ErrPaused) && !errors.Is(failure, store.ErrSuperseded) {
		v.notices.Warn(ctx, "nothing is being fetched", failure)
	}
	rest := store.Rest{Until: v.store.Now().Add(pollInterval), Reason: store.WaitPace}
	if err := v.store.Release(context.WithoutCancel(ctx), v.lease, rest); err != nil {
		v.notices.Warn(ctx, "a site could not be given back and waits for its lease to end", err)
	}
}

// survivePanic treats a fault of ours like a failed request, so that the same bytes are not met again at once.
func (v *visit) survivePanic(process context.Context) {
	cause := recover()
	if cause == nil {
		return
	}
	v.Log.Error("a visit panicked, and its site is resting", "site", v.lease.Site, "panic", cause, "stack", string(debug.Stack()))
	v.session.Close()
	v.returnAddress(process)
	v.loans.giveBack()
	now := v.store.Now()
	v.state.LastDone = now
	v.backOff(now, 0)
	step := v.leave(v.rest(now))
	if v.inHand != nil {
		step.Entry = v.failedEntry(*v.inHand)
		step.Fetch = &store.Fetch{At: now, URL: v.inHand.URL, Outcome: store.Interrupted}
	}
	_ = v.commit(process, step) // it fails only when the lease is gone
}

// next does the site's next piece of work and returns what it changed.
func (v *visit) next(ctx context.Context) (*store.Step, error) {
	v.inHand = nil
	errand, err := v.nextErrand(ctx)
	switch {
	case err != nil:
		return nil, err
	case errand != nil:
		return v.runErrand(ctx, errand)
	case !v.state.Seeded && v.seededOnly():
		return v.leave(store.Rest{Reason: store.WaitScope}), nil
	}
	if err := v.become(ctx, v.builtIn); err != nil {
		return nil, err
	}
	entry, err := v.nextEntry(ctx)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return &store.Step{Idle: true, Rest: &store.Rest{}}, nil
	case err != nil:
		return nil, err
	case v.takenOver:
		v.takenOver = false
		return &store.Step{Entry: v.suspectedEntry(entry)}, nil
	}
	return v.handle(ctx, entry)
}

func (v *visit) runErrand(ctx context.Context, errand *store.Errand) (*store.Step, error) {
	if err := v.become(ctx, v.senderOfErrand(errand.Bot)); err != nil {
		return nil, err
	}
	if errand.Purpose == store.ForProof {
		return v.checkProof(ctx, errand)
	}
	return v.continueReading(ctx, errand)
}

// nextErrand returns nil if there is none.
func (v *visit) nextErrand(ctx context.Context) (*store.Errand, error) {
	if v.noErrands {
		return nil, nil
	}
	errand, err := v.store.NextErrand(ctx, v.lease.Site)
	v.doing = errand.Work
	v.noErrands = errors.Is(err, store.ErrNotFound)
	if v.noErrands {
		return nil, nil
	}
	return &errand, err
}

func (v *visit) nextEntry(ctx context.Context) (store.Entry, error) {
	if v.state.Refusals >= refusalsBeforeDetour {
		if entry, err := v.detour(ctx); !errors.Is(err, store.ErrNotFound) {
			return entry, err
		}
	}
	if v.state.Requests%revisitEvery == 0 && !v.noRevisits {
		entry, err := v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy(), Revisits: true})
		v.noRevisits = errors.Is(err, store.ErrNotFound)
		if !v.noRevisits {
			return entry, err
		}
	}
	return v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy()})
}

func (v *visit) dueBy() time.Time {
	now := v.store.Now()
	if now.Before(v.horizon) {
		return now
	}
	return v.horizon
}
