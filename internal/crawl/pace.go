package crawl

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/store"
)

// A wait up to this long is spent holding the site and its connection.
const shortWait = 50 * time.Millisecond

func (v *visit) limits() policy.Limits {
	return v.Policy.Crawl.LimitsFor(v.lease.Site).And(v.state.Staff).And(v.state.Owner.Limits)
}

// rest returns the latest of the site's reasons to wait, apart from its cap.
func (v *visit) rest(now time.Time) store.Rest {
	rest := store.Rest{Until: now}
	if gap := v.Policy.Crawl.Gap(v.limits(), v.crawlDelay, v.state.LastTook); gap > 0 && !v.state.LastDone.IsZero() {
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

// awaitTurn returns nil when the site may have a request now.
func (v *visit) awaitTurn(ctx context.Context) error {
	if dailyCap := v.limits().CapFor(v.doing); dailyCap > 0 {
		until, err := v.store.CapEnds(ctx, v.lease.Site, dailyCap)
		if err != nil {
			return err
		}
		if !until.IsZero() {
			return &restError{Until: until, Reason: store.WaitCap}
		}
	}
	for {
		now := v.store.Now()
		rest := v.rest(now)
		if rest.Reason == store.WaitNone {
			return nil
		}
		if rest.Reason != store.WaitPace || rest.Until.Sub(now) > shortWait {
			return (*restError)(&rest)
		}
		if err := sleep(ctx, rest.Until.Sub(now)); err != nil {
			return err
		}
	}
}

// answer is the result of one attempt on the wire. Its response is nil when none came.
type answer struct {
	*fetch.Response
	log        store.Fetch
	retryAfter time.Duration
	trouble    error // why no response came
}

// failed reports whether the site seems to be in trouble or asks for a rest.
func (a answer) failed() bool {
	return a.Response == nil || a.Status >= 500 || a.Status == http.StatusTooManyRequests || a.Status == http.StatusRequestTimeout
}

// request is the only way that a visit reaches the gate: it waits for the
// site's turn and afterwards moves its pace on. An error means nothing was sent.
func (v *visit) request(ctx context.Context, request fetch.Request) (answer, error) {
	if err := v.awaitTurn(ctx); err != nil {
		return answer{}, err
	}
	request.UserAgent, request.Sign, request.Timeout = v.UserAgent, v.Sign, v.Policy.Crawl.Timeout.Std()
	response, err := v.session.Get(ctx, request)
	v.returnAddress(ctx)
	if _, attempted := errors.AsType[*fetch.NetworkError](err); err != nil && !attempted {
		return answer{}, err
	}
	now, pace := v.store.Now(), &v.state.Pace
	a := answer{Response: response, log: store.Fetch{At: now, URL: request.URL, Outcome: store.Failed}}
	if response != nil {
		a.log.Status, a.log.Bytes, a.log.Took = response.Status, int64(len(response.Body)), response.Took
		pace.LastTook = response.Took
	} else {
		a.trouble = err
		v.Log.Debug("request failed", "url", request.URL.String(), "error", err)
	}
	if response != nil && response.Status >= 300 {
		a.retryAfter = policy.RetryAfter(response.Header, now)
	}
	pace.LastDone = now
	pace.Requests++
	switch {
	case response == nil && ctx.Err() != nil:
		a.log.Outcome = store.Interrupted // our doing, not the site's
	case a.failed():
		pace.Failures++
		pace.BackoffUntil = now.Add(v.Policy.Crawl.BackoffAfter(pace.Failures, a.retryAfter) + time.Millisecond)
	case a.retryAfter > 0:
		pace.BackoffUntil = now.Add(min(a.retryAfter, v.Policy.Crawl.MaxRetryAfter.Std()) + time.Millisecond)
	}
	return a, nil
}

// restIfLong lets the step that is about to be committed give the site back too.
func (v *visit) restIfLong(step *store.Step) *store.Step {
	now := v.store.Now()
	if rest := v.rest(now); rest.Until.Sub(now) > shortWait {
		step.Rest = &rest
	}
	return step
}
