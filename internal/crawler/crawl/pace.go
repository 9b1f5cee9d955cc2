package crawl

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
)

// A wait up to this long is spent holding the site and its connection.
const shortWait = 50 * time.Millisecond

func (v *visit) limits() policy.Limits {
	return v.Policy.Crawl.LimitsFor(v.lease.Site).And(v.state.Staff).And(v.state.Owner.Limits)
}

func (v *visit) gap() time.Duration {
	return v.Policy.Crawl.Gap(v.limits(), v.crawlDelay, v.state.LastTook)
}

// rest returns the latest of the site's reasons to wait, apart from its cap.
func (v *visit) rest(now time.Time) store.Rest {
	rest := store.Rest{Until: now}
	if gap := v.gap(); gap > 0 && !v.state.LastDone.IsZero() {
		// The store drops fractions of a millisecond, at both ends.
		rest.Extend(v.state.LastDone.Add(gap+2*time.Millisecond), store.WaitPace)
	}
	rest.Extend(v.state.BackoffUntil, store.WaitBackoff)
	// A pause must not outlive the proof that is needed to end it.
	if v.doing == policy.Crawling {
		rest.Extend(v.state.Owner.PausedUntil, store.WaitOwner)
	}
	rest.Extend(v.state.Owner.QuietUntil(now), store.WaitQuiet)
	switch {
	case rest.Reason != store.WaitPace:
	case v.state.BackoffUntil.After(now):
		rest.Reason = store.WaitBackoff
	case v.crawlDelay >= policy.Day:
		rest.Reason = store.WaitCap // no reading of robots.txt lasts that long, so a single run must not wait
	}
	return rest
}

// capRest lasts until the zero time while the site is below its cap.
func (v *visit) capRest(ctx context.Context) (store.Rest, error) {
	dailyCap := v.limits().CapFor(v.doing)
	if dailyCap == 0 {
		return store.Rest{}, nil
	}
	until, err := v.store.CapEnds(ctx, v.lease.Site, dailyCap)
	return store.Rest{Until: until, Reason: store.WaitCap}, err
}

// awaitTurn sits out a short wait. It returns a longer one, or no reason when the site may have a request now.
func (v *visit) awaitTurn(ctx context.Context) (store.Rest, error) {
	if capped, err := v.capRest(ctx); err != nil || !capped.Until.IsZero() {
		return capped, err
	}
	for {
		now := v.store.Now()
		rest := v.rest(now)
		if rest.Reason != store.WaitPace || rest.Until.Sub(now) > shortWait {
			return rest, nil
		}
		if err := sleep(ctx, rest.Until.Sub(now)); err != nil {
			return rest, err
		}
	}
}

// movePaceOn counts a request that went out, however it ended.
func (v *visit) movePaceOn(a *answer) {
	now, pace := a.log.At, &v.state.Pace
	pace.LastDone = now
	pace.Requests++
	if a.Response != nil {
		pace.LastTook = a.Took
	}
	if a.Response != nil && a.Status >= 300 {
		a.retryAfter = policy.RetryAfter(a.Header, now)
	}
	switch {
	case a.log.Outcome == store.Interrupted: // our doing, not the site's
	case a.failed():
		v.backOff(now, a.retryAfter)
		v.noteTrouble(a.cause(), a.log.Status, "")
	case a.retryAfter > 0:
		pace.BackoffUntil = now.Add(min(a.retryAfter, v.Policy.Crawl.MaxRetryAfter.Std()) + time.Millisecond)
	}
}

func (v *visit) backOff(now time.Time, retryAfter time.Duration) {
	v.state.Failures++
	v.state.BackoffUntil = now.Add(v.Policy.Crawl.BackoffAfter(v.state.Failures, retryAfter) + time.Millisecond)
}

// restIfLong lets the step that is about to be committed give the site back too.
func (v *visit) restIfLong(step *store.Step) *store.Step {
	now := v.store.Now()
	if rest := v.rest(now); rest.Until.Sub(now) > shortWait {
		step.Rest = &rest
	}
	return step
}
