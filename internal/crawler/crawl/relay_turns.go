package crawl

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

const (
	leasePoll = 50 * time.Millisecond
	turnPoll  = 500 * time.Millisecond
	// yieldTime is enough for any other process to notice that the site is free.
	yieldTime = pollInterval + 50*time.Millisecond
	// A turn is kept until turnKept after it has come, and never keeps the built-in crawler waiting over longestKept.
	turnKept, longestKept = 2 * time.Second, 5 * time.Minute
)

// turnTaking is what a line remembers so that everyone gets turns. Every other
// turn is the built-in crawler's. Among proxies, the one that has waited longest goes first.
type turnTaking struct {
	// requests is the site's count after this line's last visit.
	requests int64
	// keptSince is set once the line has asked for the next turn to be kept. It outlasts the guest that asked.
	keptSince time.Time
	// yieldedAt is the number of the request that was last left to the built-in crawler, which may not be running.
	yieldedAt int64
}

// approach takes the first guest one step nearer to its answer.
func (l *line) approach(ctx context.Context, g *guest) {
	expected := l.foresee(ctx, g, l.standingOf(g))
	turn, now := expected.turn, l.store.Now()
	if l.turns.hasRival(turn, g) && (turn.Leased || expected.rest.Until.After(now)) {
		l.keepTurn(ctx, g, expected)
	}
	switch {
	case expected.settled != nil:
		l.settle(g, *expected.settled)
	case turn.Leased:
		l.rest(ctx, leasePoll)
	case expected.rest.Until.After(now):
		l.restUntil(ctx, expected.rest.Until)
	case isSoonWanted(turn, l.turns.waitsSince(g), now) && now.Before(g.deadline()):
		l.rest(ctx, leasePoll)
	case turn.Relayed && !turn.ReadyAt.IsZero() && !turn.ReadyAt.After(now) && l.turns.yieldedAt != turn.Requests+1:
		l.turns.yieldedAt = turn.Requests + 1
		_ = sleep(ctx, yieldTime) // serve sees ctx
	default:
		if err := l.tryVisit(ctx); err != nil {
			l.settle(g, delivery{err: err})
		}
	}
}

func (t turnTaking) waitsSince(g *guest) time.Time {
	if t.keptSince.IsZero() {
		return g.arrived
	}
	return t.keptSince
}

// hasRival is true if somebody else has the site, or has had it while the guest waited.
func (t turnTaking) hasRival(turn store.Turn, g *guest) bool {
	return !t.keptSince.IsZero() || turn.Leased || !turn.Relayed || turn.LastDone.After(g.arrived) && turn.Requests != t.requests
}

// isSoonWanted is true while another proxy or the built-in crawler waits for a turn that is not far off.
// Its bot's Crawl-delay may be the longer one, and would never end if this line went on.
func isSoonWanted(turn store.Turn, waitsSince, now time.Time) bool {
	isSoon := func(at time.Time) bool { return at.After(now) && at.Before(turn.LastDone.Add(LongestWait)) }
	return turn.AwaitedSince.Before(waitsSince) && isSoon(turn.AwaitedUntil) || turn.Relayed && isSoon(turn.ReadyAt)
}

// keepTurn also serves a guest that is sent away, so that it gets the turn if it comes back when it was told to.
func (l *line) keepTurn(ctx context.Context, g *guest, expected forecast) {
	rest, turn := expected.rest, expected.turn
	isShared := rest.Reason == store.WaitNone || rest.Reason == store.WaitPace || rest.Reason == store.WaitCap
	isTooFar := rest.Until.Sub(l.store.Now()) > longestKept && rest.Until.After(turn.ReadyAt.Add(longestKept))
	if rest.Until.IsZero() || !isShared || isTooFar {
		return
	}
	since, until := l.turns.waitsSince(g), rest.Until.Add(turnKept)
	if expected.settled == nil {
		l.turns.keptSince = since
	} else {
		since = until // behind all who really wait
	}
	isKeptForOther := turn.AwaitedSince.Before(since) && turn.AwaitedUntil.After(l.store.Now())
	isKeptAlready := turn.AwaitedSince.Equal(since) && turn.AwaitedUntil.After(until.Add(-turnKept/2))
	if !isKeptForOther && !isKeptAlready {
		_ = l.store.AwaitSite(ctx, l.site, since, until) // without it the turn goes to whoever is first
	}
}

// restUntil goes by the store's clock. It ends early when the first guest changes, and now and then, so that a lifted limit shows.
func (l *line) restUntil(ctx context.Context, until time.Time) {
	for range rarestLook / turnPoll {
		wait := until.Sub(l.store.Now())
		if wait <= 0 || !l.rest(ctx, min(wait, turnPoll)) {
			return
		}
	}
}

// rest ends early when the first guest changes.
func (l *line) rest(ctx context.Context, length time.Duration) (isUndisturbed bool) {
	select {
	case <-time.After(length):
		return true
	case <-l.stirred:
	case <-ctx.Done():
	}
	return false
}

// tryVisit does nothing if another process has taken the site first.
func (l *line) tryVisit(ctx context.Context) error {
	asked := time.Now()
	claim, won, err := l.store.ClaimSite(ctx, l.site)
	if !won {
		return err
	}
	h := &host{line: l, visit: l.newVisit(claim, endOfTime), began: asked}
	h.visit.stay(ctx, asked, h.work)
	l.turns = turnTaking{requests: h.visit.state.Requests}
	if h.errandIsSoon() {
		l.restUntil(ctx, h.errandRest.Until)
	}
	return nil
}
