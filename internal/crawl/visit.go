package crawl

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// A visit gives its site back after this many steps, so that others get a turn.
	maxSteps = 64
	// Every so many requests go to a due revisit, so that new URLs cannot starve them.
	revisitEvery = 4
	// After this many failed commits a step's content is given up, in case it is the cause.
	commitsBeforeGivingUp = 20
	commitRetryInterval   = 500 * time.Millisecond
)

// visit is one stay at a leased site.
type visit struct {
	*Crawler
	lease   store.Lease
	state   store.SiteState
	horizon time.Time
	session *fetch.Session
	ticket  addressTicket

	crawlDelay   time.Duration
	noRevisits   bool
	noErrands    bool
	doing        policy.Work
	rules        *originRules
	changedRules []*originRules
	seen         map[site.URL]int // links queued during this visit, with their depth
}

// restError ends a visit early: the site is to be left alone.
type restError store.Rest

func (r *restError) Error() string { return "the site is resting: " + string(r.Reason) }

func (c *Crawler) visit(process context.Context, claim store.Claim, asked, horizon time.Time) {
	ctx, done := c.leases.hold(process, claim.Lease, asked)
	defer done()
	v := &visit{Crawler: c, lease: claim.Lease, state: claim.SiteState, horizon: horizon, seen: map[site.URL]int{}}
	v.session = c.gate.Session(func(ctx context.Context) error { return c.store.Permit(ctx, v.lease, c.digest) }, v.admit)
	err := v.work(ctx, process)
	v.session.Close()
	if err == nil || errors.Is(err, store.ErrLeaseLost) {
		return
	}
	if err := c.store.Release(context.WithoutCancel(ctx), v.lease, v.restAfter(ctx, err)); err != nil {
		c.notices.warn(process, "a site could not be given back and waits for its lease to end", err)
	}
}

func (v *visit) restAfter(ctx context.Context, err error) store.Rest {
	if rest, ok := errors.AsType[*restError](err); ok {
		rest.Asked = v.doing != policy.Crawling
		return store.Rest(*rest)
	}
	switch {
	case errors.Is(err, fetch.ErrAnonymous):
		v.notices.warn(ctx, "public sites are not being fetched", err)
		return store.Rest{Until: v.store.Now().Add(time.Hour), Reason: store.WaitUnreachableBot}
	case errors.Is(err, store.ErrPaused), errors.Is(err, store.ErrSuperseded), ctx.Err() != nil:
	default:
		v.notices.warn(ctx, "nothing is being fetched", err)
	}
	return store.Rest{Until: v.store.Now().Add(pollInterval), Reason: store.WaitPace}
}

// work returns nil only if its last step gave the site back.
func (v *visit) work(ctx, process context.Context) (err error) {
	if v.crawlDelay, err = v.store.CrawlDelay(ctx, v.lease.Site); err != nil {
		return err
	}
	for range maxSteps {
		step, err := v.next(ctx)
		if err != nil {
			return err
		}
		if step.Rest != nil {
			v.session.Close() // before another worker can open its own
		}
		if err := v.commit(process, step); err != nil || step.Rest != nil {
			return err
		}
		if err := v.applyChangedRules(ctx, step); err != nil {
			return err
		}
	}
	return &restError{}
}

// commit keeps trying, since a step may hold a back-off that must not be forgotten.
func (v *visit) commit(process context.Context, step *store.Step) error {
	ctx := context.WithoutCancel(process)
	step.Pace = v.state.Pace
	for attempt := 1; ; attempt++ {
		err := v.write(ctx, step)
		if err == nil {
			v.Stats.count(step)
		}
		if err == nil || errors.Is(err, store.ErrLeaseLost) {
			return err
		}
		v.notices.warn(process, "a fetch could not be saved yet", err)
		if sleep(process, commitRetryInterval) != nil {
			// The lease is left to run out, which counts the request and restarts the gap.
			return store.ErrLeaseLost
		}
		// A failure counts against the step only if the store takes other writes.
		if _, away := v.store.Renew(ctx, []store.Lease{v.lease}); away != nil {
			attempt--
		}
		if attempt == commitsBeforeGivingUp && step.Entry != nil && step.Fetch != nil {
			*step = store.Step{Pace: step.Pace, Fetch: step.Fetch, Rest: step.Rest, Entry: v.failedEntry(store.Entry{ID: step.Entry.ID, Link: step.Entry.Link})}
			step.Entry.DueAt = v.store.Now().Add(v.Policy.Crawl.NextRevisit(0, true))
		}
	}
}

func (v *visit) write(ctx context.Context, step *store.Step) error {
	if len(step.Found.Links) > store.LinksPerStep {
		if excluded, err := v.store.Excluded(ctx, step.Fetch.URL); err != nil {
			return err
		} else if !excluded {
			if err := v.store.Discover(ctx, v.lease, step.Found); err != nil {
				return err
			}
		}
		step.Found.Links = nil
	}
	return v.store.Complete(ctx, v.lease, step, &v.state)
}

// next does the site's next piece of work and returns what it changed.
func (v *visit) next(ctx context.Context) (*store.Step, error) {
	if !v.noErrands {
		errand, err := v.store.NextErrand(ctx, v.lease.Site)
		v.doing = errand.Work
		switch {
		case err == nil && errand.Purpose == store.ForProof:
			return v.checkProof(ctx, &errand)
		case err == nil:
			return v.readRobots(ctx, &errand, true)
		}
		if v.noErrands = errors.Is(err, store.ErrNotFound); !v.noErrands {
			return nil, err
		}
	}
	if !v.state.Seeded && v.seededOnly() {
		return nil, &restError{Reason: store.WaitScope}
	}
	entry, err := v.nextEntry(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return &store.Step{Idle: true, Rest: &store.Rest{}}, nil
	}
	if err != nil {
		return nil, err
	}
	return v.handle(ctx, entry, true)
}

func (v *visit) nextEntry(ctx context.Context) (store.Entry, error) {
	if v.state.Requests%revisitEvery == 0 && !v.noRevisits {
		entry, err := v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy(), Revisits: true})
		if v.noRevisits = errors.Is(err, store.ErrNotFound); !v.noRevisits {
			return entry, err
		}
	}
	return v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy()})
}

func (v *visit) dueBy() time.Time {
	if now := v.store.Now(); now.Before(v.horizon) {
		return now
	}
	return v.horizon
}
