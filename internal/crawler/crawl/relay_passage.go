package crawl

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/store"
)

// passage is one guest in the hands of a host.
type passage struct {
	host  *host
	guest *guest
	// isDone says that the guest has its delivery, or is back in the line.
	isDone, wasSent bool

	hangUp   context.CancelFunc
	response *fetch.Response
	// stream is set once the start of the body is being passed on. The tail is held back.
	stream *io.PipeWriter
	tail   []byte
}

func (p *passage) deliver(got delivery) {
	if p.isDone {
		return
	}
	p.isDone, got.wasSent = true, p.wasSent
	p.guest.deliveries <- got
	if p.stream == nil {
		p.host.line.doneServing()
	}
}

// end fails whatever has not been completed.
func (p *passage) end(cause error) {
	p.deliver(delivery{err: cause})
	if p.stream != nil {
		_ = p.stream.CloseWithError(cause) // never fails
		p.host.line.doneServing()
	}
}

// endAfter gives a guest another turn if only the lease was lost before its request went out.
func (p *passage) endAfter(ctx context.Context, failure error) {
	switch {
	case failure == nil:
	case p.host.line.life.Err() != nil:
		p.end(ErrStopping)
	case !p.wasSent && (errors.Is(failure, store.ErrLeaseLost) || ctx.Err() != nil):
		p.putOff(store.Rest{})
	default:
		p.end(failure)
	}
}

func (p *passage) putBack(rest store.Rest) {
	if !p.isDone && !p.host.line.putBack(p.guest, rest) {
		p.end(context.Cause(p.guest.request.Context()))
	}
	p.isDone = true
}

// putOff ends the visit, since the guest waits without the site.
func (p *passage) putOff(rest store.Rest) {
	p.host.isOver = true
	p.putBack(rest)
}

func (p *passage) hinder(a answer) {
	if refusal := a.hindrance.refusal(); refusal != nil {
		p.end(refusal)
		return
	}
	// The site's own rests are read afresh, since they may be lifted. An appointment is the guest's.
	if !a.rest.Until.Equal(p.host.visit.appointment) {
		a.rest = store.Rest{}
	}
	p.putOff(a.rest)
}

// relay sends the guest's own request, and completes its answer only once that is in the site's history.
func (p *passage) relay(ctx, process context.Context) error {
	v := p.host.visit
	rest, err := v.awaitTurn(ctx)
	if err != nil {
		return err
	}
	if rest.Reason != store.WaitNone {
		p.putOff(store.Rest{})
		return nil
	}
	a, err := p.exchange(ctx)
	switch {
	case err != nil && p.guest.request.Context().Err() != nil:
		p.end(context.Cause(p.guest.request.Context()))
		return nil //nolint:nilerr // the guest has gone, and the visit goes on
	case err != nil:
		return err
	case a.hindrance != unhindered:
		p.hinder(a)
		return nil
	}
	p.wasSent = true
	if !a.failed() {
		v.state.Failures, v.state.Trouble, a.log.Outcome = 0, store.Trouble{}, store.Relayed
	}
	if err := p.host.commit(ctx, process, &store.Step{Fetch: &a.log}); err != nil {
		return err
	}
	p.complete(a)
	return nil
}

// exchange outlasts a crawler that hangs up before the site answers, so that
// the site's answer still counts, and it never has two requests in hand.
func (p *passage) exchange(ctx context.Context) (answer, error) {
	v, request := p.host.visit, *p.guest.request
	ctx, p.hangUp = context.WithCancel(ctx)
	defer p.hangUp()
	defer context.AfterFunc(request.Context(), func() {
		if !errors.Is(context.Cause(request.Context()), context.Canceled) {
			p.hangUp()
		}
	})()
	if request.Body != nil {
		request.Body = &upload{ReadCloser: request.Body, patience: p.patience() / 2, hangUp: p.hangUp}
	}
	v.dropLargeRules()
	v.waitsUntil, v.isWanted = p.guest.deadline(), request.Context().Err
	defer func() { v.waitsUntil, v.isWanted = time.Time{}, nil }()
	return v.send(ctx, order{purpose: forFile, url: p.guest.url, relayed: &request, read: p.passOn})
}
