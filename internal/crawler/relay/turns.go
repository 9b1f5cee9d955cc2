package relay

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

const (
	leasePoll = 50 * time.Millisecond
	// A turn is kept until turnKept after it has come, and never keeps the built-in crawler waiting over longestKept.
	turnKept, longestKept = 2 * time.Second, 5 * time.Minute
)

// turnTaking is what a queue remembers so that everyone gets turns. Every other
// turn is the built-in crawler's. Among proxies, the one that has waited longest goes first.
type turnTaking struct {
	// requests is the site's count after this queue's last visit.
	requests int64
	// keptSince is set once the queue has asked for the next turn to be kept. It outlasts the request that asked.
	keptSince time.Time
	// yieldedAt is the number of the request that was last left to the built-in crawler, which may not be running.
	yieldedAt int64
}

// approach takes the first request one step nearer to its answer.
func (q *siteQueue) approach(ctx context.Context, req *proxiedRequest) {
	expected := q.foresee(ctx, req, q.positionOf(req))
	turn, now := expected.turn, q.store.Now()
	if q.turns.hasRival(turn, req) && (turn.Leased || expected.rest.Until.After(now)) {
		q.keepTurn(ctx, req, expected)
	}
	switch {
	case expected.settled != nil:
		q.settle(req, *expected.settled)
	case turn.Leased:
		q.wait(ctx, leasePoll)
	case expected.rest.Until.After(now):
		q.waitUntil(ctx, expected.rest.Until)
	case isSoonWanted(turn, q.turns.waitsSince(req), now) && now.Before(req.deadline()):
		q.wait(ctx, leasePoll)
	case q.turns.mustYield(turn, now):
		q.turns.yieldedAt = turn.Requests + 1
		// This is enough for any other process to notice that the site is free.
		_ = process.Sleep(ctx, q.visitor.Timing.Poll+leasePoll) // serve sees ctx
	default:
		if err := q.tryVisit(ctx); err != nil {
			q.settle(req, result{err: err})
		}
	}
}

func (t turnTaking) waitsSince(req *proxiedRequest) time.Time {
	if t.keptSince.IsZero() {
		return req.arrived
	}
	return t.keptSince
}

// mustYield is true once for each turn that is the built-in crawler's.
func (t turnTaking) mustYield(turn frontier.Turn, now time.Time) bool {
	hasWork := !turn.ReadyAt.IsZero() && !turn.ReadyAt.After(now)
	return turn.Relayed && hasWork && t.yieldedAt != turn.Requests+1
}

// hasRival is true if somebody else has the site, or has had it while the request waited.
func (t turnTaking) hasRival(turn frontier.Turn, req *proxiedRequest) bool {
	wasPassedOver := turn.LastDone.After(req.arrived) && turn.Requests != t.requests
	return !t.keptSince.IsZero() || turn.Leased || !turn.Relayed || wasPassedOver
}

// isSoonWanted is true while another proxy or the built-in crawler waits for a turn that is not far off.
// Its bot's Crawl-delay may be the longer one, and would never end if this queue went on.
func isSoonWanted(turn frontier.Turn, waitsSince, now time.Time) bool {
	isSoon := func(at time.Time) bool { return at.After(now) && at.Before(turn.LastDone.Add(LongestWait)) }
	return turn.AwaitedSince.Before(waitsSince) && isSoon(turn.AwaitedUntil) || turn.Relayed && isSoon(turn.ReadyAt)
}

// keepTurn also serves a request that is sent away, so that it gets the turn if it comes back when it was told to.
func (q *siteQueue) keepTurn(ctx context.Context, req *proxiedRequest, expected forecast) {
	rest, turn := expected.rest, expected.turn
	isShared := rest.Reason == frontier.WaitNone || rest.Reason == frontier.WaitPace || rest.Reason == frontier.WaitCap
	isTooFar := rest.Until.Sub(q.store.Now()) > longestKept && rest.Until.After(turn.ReadyAt.Add(longestKept))
	if rest.Until.IsZero() || !isShared || isTooFar {
		return
	}
	since, until := q.turns.waitsSince(req), rest.Until.Add(turnKept)
	if expected.settled == nil {
		q.turns.keptSince = since
	} else {
		since = until // behind all who really wait
	}
	isKeptForOther := turn.AwaitedSince.Before(since) && turn.AwaitedUntil.After(q.store.Now())
	isKeptAlready := turn.AwaitedSince.Equal(since) && turn.AwaitedUntil.After(until.Add(-turnKept/2))
	if !isKeptForOther && !isKeptAlready {
		_ = q.store.Frontier.AwaitSite(ctx, q.site, since, until) // without it the turn goes to whoever is first
	}
}

// waitUntil goes by the store's clock. It ends early when the first request changes,
// and now and then, so that a lifted limit shows.
func (q *siteQueue) waitUntil(ctx context.Context, until time.Time) {
	for range rarestLook / q.options.TurnPoll {
		wait := until.Sub(q.store.Now())
		if wait <= 0 || !q.wait(ctx, min(wait, q.options.TurnPoll)) {
			return
		}
	}
}

// wait ends early when the first request changes.
func (q *siteQueue) wait(ctx context.Context, length time.Duration) (isUndisturbed bool) {
	select {
	case <-time.After(length):
		return true
	case <-q.woken:
	case <-ctx.Done():
	}
	return false
}

// tryVisit does nothing if another process has taken the site first.
func (q *siteQueue) tryVisit(ctx context.Context) error {
	claimedAt := time.Now()
	claim, won, err := q.store.Frontier.ClaimSite(ctx, q.site)
	if !won {
		return err
	}
	s := &siteVisit{siteQueue: q, visit: q.visitor.NewVisit(claim), began: claimedAt}
	s.visit.Run(ctx, claimedAt, s.work)
	q.turns = turnTaking{requests: s.visit.State.Requests}
	if s.jobIsSoon() {
		q.waitUntil(ctx, s.jobRest.Until)
	}
	return nil
}
