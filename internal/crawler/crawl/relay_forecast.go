package crawl

import (
	"context"

	"github.com/doorstep-bot/doorstep/store"
)

// forecast is what a guest can expect, as far as that is known without the site's lease.
type forecast struct {
	// settled is set if it needs no turn, or will get none in time.
	settled *delivery
	turn    store.Turn
	// rest lasts until the site's next turn for this guest, whoever is ahead of it.
	rest store.Rest
}

// lookAhead answers a guest that would wait in vain.
func (l *line) lookAhead(ctx context.Context, g *guest) {
	place := l.standingOf(g)
	// The line looks for its first guest itself.
	if !place.waits || place.isNext && l.store.Now().Before(g.deadline()) {
		return
	}
	if expected := l.foresee(ctx, g, place); expected.settled != nil && ctx.Err() == nil {
		l.settle(g, *expected.settled)
	}
}

func (l *line) foresee(ctx context.Context, g *guest, place standing) forecast {
	l.looks <- struct{}{}
	defer func() { <-l.looks }()
	lookout := l.newVisit(store.Claim{Lease: store.Lease{Site: l.site}}, endOfTime)
	defer lookout.loans.giveBack()
	expected, err := lookout.foresee(ctx, g, place)
	if err != nil {
		expected.settled = &delivery{err: err}
	}
	return expected
}

func (v *visit) foresee(ctx context.Context, g *guest, place standing) (expected forecast, err error) {
	if expected.turn, err = v.store.TurnAt(ctx, v.lease.Site); err != nil {
		return expected, err
	}
	v.state = expected.turn.SiteState
	wanted, err := v.screen(ctx, g)
	if err != nil {
		return expected, err
	}
	if wanted == needsCopy {
		expected.settled = new(v.robotsCopy())
		return expected, nil
	}
	if expected.rest, err = v.restBefore(ctx, place); err != nil {
		return expected, err
	}
	now := v.store.Now()
	hasTurnNow := !expected.rest.Until.After(now) && !expected.turn.Leased && place.isNext
	if hasTurnNow || !expected.rest.Until.After(g.deadline()) {
		return expected, nil
	}
	refusal := &PaceRefusal{Rest: expected.rest}
	// Nobody can know when a download under way will end, but the gap follows it.
	if !refusal.Until.After(now) {
		refusal.Rest = store.Rest{Until: now.Add(v.gap()), Reason: store.WaitPace}
	}
	return expected, refusal
}

// restBefore does not count those ahead. A crawler that is sent away at once from a long line
// retries at once, and so gives up on its whole queue in seconds. Waiting in vain slows it down.
func (v *visit) restBefore(ctx context.Context, place standing) (store.Rest, error) {
	rest := v.rest(v.store.Now())
	capped, err := v.capRest(ctx)
	rest.Extend(capped.Until, capped.Reason)
	rest.Extend(place.putOff.Until, place.putOff.Reason)
	rest.Extend(v.state.Owner.QuietUntil(rest.Until), store.WaitQuiet)
	return rest, err
}
