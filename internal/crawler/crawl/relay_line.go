package crawl

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// line is the guests that wait for one site in this process, first come first served.
type line struct {
	*Relay
	site site.Site
	// stirred wakes the line when a guest has come or gone.
	stirred chan struct{}
	turns   turnTaking

	// These are guarded by the relay's mutex.
	guests     []*guest
	hasErrands bool
	// serves is true while a guest has left the line for its turn.
	serves bool
}

// enter changes a site's line, which it opens if need be. It returns nil once the relay has ended.
func (r *Relay) enter(name site.Site, change func(*line)) *line {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return nil
	}
	l := r.lines[name]
	if l == nil {
		l = &line{Relay: r, site: name, stirred: make(chan struct{}, 1)}
		r.lines[name] = l
		r.serving.Go(func() { l.serve(r.life) })
	}
	if len(l.guests) == 0 {
		l.stir()
	}
	change(l)
	return l
}

func (l *line) stir() {
	select {
	case l.stirred <- struct{}{}:
	default:
	}
}

// serve runs until nothing waits.
func (l *line) serve(ctx context.Context) {
	for {
		first, hasErrands := l.nextOrClose()
		switch {
		case first == nil && !hasErrands:
			return
		case first != nil && ctx.Err() != nil:
			l.settle(first, delivery{err: ErrStopping})
		case hasErrands:
			_ = l.tryVisit(ctx) // the next poll finds the errands again
		default:
			l.approach(ctx, first)
		}
	}
}

func (l *line) nextOrClose() (first *guest, hasErrands bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasErrands, l.hasErrands = l.hasErrands, false
	if len(l.guests) > 0 {
		return l.guests[0], hasErrands
	}
	if !hasErrands {
		delete(l.lines, l.site)
	}
	return nil, hasErrands
}

// settle answers a guest, unless somebody else has taken it out of the line.
func (l *line) settle(g *guest, answer delivery) {
	l.mu.Lock()
	defer l.mu.Unlock()
	place := slices.Index(l.guests, g)
	if place < 0 {
		return
	}
	l.guests = slices.Delete(l.guests, place, place+1)
	g.deliveries <- answer
	if place == 0 {
		l.stir()
	}
}

// takeFirst returns nil if nobody waits. Its caller must answer the guest, or put it back.
func (l *line) takeFirst() *guest {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.serves = len(l.guests) > 0; !l.serves {
		return nil
	}
	first := l.guests[0]
	l.guests = slices.Delete(l.guests, 0, 1)
	return first
}

// putBack returns false for a guest that has ended, and no longer looks for itself in the line.
func (l *line) putBack(g *guest, putOff store.Rest) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if g.request.Context().Err() != nil {
		return false
	}
	g.putOff = putOff
	l.guests = slices.Insert(l.guests, 0, g)
	l.serves = false
	return true
}

func (l *line) doneServing() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serves = false
}

// standing is where a guest is in its line.
type standing struct {
	waits, isNext bool
	putOff        store.Rest
}

func (l *line) standingOf(g *guest) standing {
	l.mu.Lock()
	defer l.mu.Unlock()
	place := slices.Index(l.guests, g)
	return standing{waits: place >= 0, isNext: place == 0 && !l.serves, putOff: g.putOff}
}
