package crawl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// Where there is no delay, a visit keeps the site and its connection this long for a next guest.
	lingerTime = time.Second
	// A visit takes no more guests after this long, so that it sees new errands.
	longestStay = 10 * time.Second
)

var errFault = errors.New("the proxy failed while it handled this request")

// host is a visit that serves a line's guests, and the site's errands before them.
type host struct {
	line  *line
	visit *visit
	began time.Time
	// errandRest is set if an errand has to wait.
	errandRest *store.Rest
	// isOver is set when the first guest has to wait without the site, and hasLeft once that is given back.
	isOver, hasLeft bool
}

// work returns nil once the site has been given back.
func (h *host) work(ctx, process context.Context) error {
	for steps := 0; steps < maxSteps && !h.isOver && !h.hasLeft; steps++ {
		if err := h.next(ctx, process); err != nil {
			return err
		}
		h.isOver = h.isOver || h.visit.isAwaited() || time.Since(h.began) > longestStay
	}
	if h.hasLeft {
		return nil
	}
	return h.visit.commit(process, &store.Step{Rest: h.restToLeave(ctx)})
}

func (h *host) next(ctx, process context.Context) error {
	errand, err := h.visit.nextErrand(ctx)
	if err != nil {
		return err
	}
	if errand != nil {
		return h.runErrand(ctx, process, errand)
	}
	g, err := h.nextGuest(ctx)
	if g == nil {
		h.isOver = true
		return err
	}
	return h.receive(ctx, process, g)
}

// runErrand lets guests pass an errand that has to wait long, since their bots' delays may be shorter.
func (h *host) runErrand(ctx, process context.Context, errand *store.Errand) error {
	v := h.visit
	step, err := v.runErrand(ctx, errand)
	if err != nil {
		return err
	}
	if step.Rest != nil {
		h.errandRest, v.noErrands, v.doing = step.Rest, true, policy.Crawling
		h.isOver = h.errandIsSoon()
		return nil
	}
	for i := range step.Origins {
		// No page waits for a refresh, and no idle worker comes to say so.
		step.Origins[i].Used = step.Origins[i].Used || v.doing == policy.Refreshing
	}
	return h.commit(ctx, process, step)
}

// errandIsSoon is true of one that a person waits for, and that the line then waits for too.
func (h *host) errandIsSoon() bool {
	rest := h.errandRest
	return rest != nil && rest.Asked && rest.Reason == store.WaitPace && rest.Until.Sub(h.visit.store.Now()) <= LongestWait
}

// nextGuest returns nil if none comes.
func (h *host) nextGuest(ctx context.Context) (*guest, error) {
	if g := h.line.takeFirst(); g != nil || h.visit.gap() > shortWait {
		return g, nil
	}
	for until := time.Now().Add(lingerTime); time.Now().Before(until) && ctx.Err() == nil; {
		h.line.rest(ctx, turnPoll)
		// A limit may have been set meanwhile.
		turn, err := h.visit.store.TurnAt(ctx, h.line.site)
		if err != nil {
			return nil, err
		}
		h.visit.state = turn.SiteState
		if g := h.line.takeFirst(); g != nil || h.visit.isAwaited() {
			return g, nil
		}
	}
	return nil, nil
}

// receive answers a guest or puts it back, whatever happens.
func (h *host) receive(ctx, process context.Context, g *guest) error {
	p := &passage{host: h, guest: g}
	defer p.end(errFault)
	wanted, err := h.visit.screenAtTurn(ctx, g)
	switch {
	case err != nil:
		p.end(err)
		return nil
	case wanted == needsCopy:
		p.deliver(h.visit.robotsCopy())
		return nil
	case wanted == needsRules:
		err = h.readRulesFor(ctx, process, p)
	default:
		err = p.relay(ctx, process)
	}
	p.endAfter(ctx, err)
	return err
}

func (h *host) readRulesFor(ctx, process context.Context, p *passage) error {
	v := h.visit
	v.waitsUntil = p.guest.deadline()
	step, a, err := v.seekRules(ctx)
	v.waitsUntil = time.Time{}
	switch {
	case err != nil:
		return err
	case step == nil:
		p.hinder(a)
		return nil
	case step.Rest != nil:
		p.putOff(h.restOfReading(ctx, p.guest, *step.Rest))
		return nil
	}
	if err := h.commit(ctx, process, step); err != nil {
		return err
	}
	switch isUnreadable := len(step.Origins) > 0 && step.Origins[0].Failures > 0; {
	case isUnreadable && a.trouble != nil:
		p.deliver(delivery{err: fmt.Errorf("robots.txt could not be fetched: %w", a.trouble)})
	case isUnreadable:
		p.end(v.unreadableRefusal(step.Origins[0]))
	default:
		p.putBack(store.Rest{})
	}
	return nil
}

// restOfReading is the real wait for a reading that has gone on to another site. The built-in crawler is woken instead.
func (h *host) restOfReading(ctx context.Context, g *guest, rest store.Rest) store.Rest {
	if rest.Reason != store.WaitRules {
		return rest
	}
	_, elsewhere, err := h.visit.store.RobotsErrand(ctx, g.url.Origin())
	if err == nil && elsewhere.Until.Before(rest.Until) {
		rest.Until = elsewhere.Until
	}
	return rest
}

// commit gives the site back in the same write, if its next turn is not soon.
func (h *host) commit(ctx, process context.Context, step *store.Step) error {
	v := h.visit
	now := v.store.Now()
	if v.rest(now).Until.Sub(now) > shortWait && len(v.changedOrigins) == 0 {
		step.Rest, h.hasLeft = h.restToLeave(ctx), true
	}
	if err := v.commit(process, step); err != nil {
		return err
	}
	return v.applyChangedRules(ctx, step)
}

// restToLeave is the built-in crawler's rest. Guests go by the site's pace, and never by its rest.
func (h *host) restToLeave(ctx context.Context) *store.Rest {
	if h.errandRest != nil {
		return h.errandRest
	}
	v := h.visit
	_ = v.become(ctx, v.builtIn) // a rest that is too short is worked out again by whoever comes
	rest := v.rest(v.store.Now())
	return &rest
}
