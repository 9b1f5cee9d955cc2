package crawl

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// Beyond this many visits in line for one address, sites are sent away with an
// appointment, so that one shared server cannot tie up every worker.
const maxInLine = 3

// Appointments closer than a turn really takes would only bring sites back to
// be sent away again, and that work would crowd out the requests.
const leastAppointmentGap = 200 * time.Millisecond

// errLineFull is how admit makes the gate send nothing. The visit has its appointment then.
var errLineFull = errors.New("too many visits wait for the address")

// addressQueue lines up this process's visits for each IP address. The store
// arbitrates between processes.
type addressQueue struct {
	mu    sync.Mutex
	lines map[netip.Addr]*addressLine
}

type addressLine struct {
	front chan struct{}
	// These two are by rank.
	waiting         [ranks]int
	lastAppointment [ranks]time.Time
}

const ranks = 2 * (store.MaxPriority + 1)

// rankOf goes by priority, and then puts a seeded site before one that links have led to.
func rankOf(claim store.Claim) int {
	if claim.Seeded {
		return 2*claim.Priority + 1
	}
	return 2 * claim.Priority
}

// from counts those in line of a rank or a higher one.
func (l *addressLine) from(rank int) (count int) {
	for _, waiting := range l.waiting[rank:] {
		count += waiting
	}
	return count
}

// join returns the address's line, or else a time to come back. Those of a lower rank take up no room.
func (q *addressQueue) join(address netip.Addr, rank int, now time.Time, delay time.Duration) (*addressLine, time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines == nil {
		q.lines = map[netip.Addr]*addressLine{}
	}
	line := q.lines[address]
	if line == nil {
		line = &addressLine{front: make(chan struct{}, 1)}
		q.lines[address] = line
	}
	if line.from(rank) < maxInLine {
		line.waiting[rank]++
		return line, time.Time{}
	}
	last := &line.lastAppointment[rank]
	if last.Before(now) {
		*last = now
	}
	*last = last.Add(max(delay, leastAppointmentGap))
	return nil, *last
}

// reachFront lets those of a higher rank go first, but only a few times, since a site is held meanwhile.
func (q *addressQueue) reachFront(ctx context.Context, line *addressLine, rank int) error {
	for passed := 0; ; passed++ {
		select {
		case line.front <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		q.mu.Lock()
		isOutranked := line.from(rank+1) > 0
		q.mu.Unlock()
		if !isOutranked || passed == maxInLine {
			return nil
		}
		<-line.front
	}
}

func (q *addressQueue) leave(address netip.Addr, rank int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	line := q.lines[address]
	if line.waiting[rank]--; line.from(0) == 0 {
		delete(q.lines, address)
	}
}

// addressTicket is a visit's place at the front of a line.
type addressTicket struct {
	address netip.Addr
	line    *addressLine
}

// admit waits until the address may have a request. The address stays reserved
// until the response has ended, so the delay holds however long connecting takes.
func (v *visit) admit(ctx context.Context, address netip.Addr) error {
	delay := v.Policy.Crawl.AddressDelay.Std()
	if delay == 0 || v.ticket.address == address {
		return nil
	}
	if v.waitsUntil.IsZero() {
		return v.awaitAddress(ctx, address, delay)
	}
	patience, cancel := context.WithTimeout(ctx, max(v.waitsUntil.Sub(v.store.Now()), time.Second))
	defer cancel()
	err := v.awaitAddress(patience, address, delay)
	if err != nil && patience.Err() != nil && ctx.Err() == nil {
		v.appointment = v.store.Now().Add(delay)
		return errLineFull
	}
	return err
}

func (v *visit) awaitAddress(ctx context.Context, address netip.Addr, delay time.Duration) error {
	v.returnAddress(ctx)
	line, appointment := v.addresses.join(address, v.rank, v.store.Now(), delay)
	if line == nil {
		v.appointment = appointment
		return errLineFull
	}
	if err := v.addresses.reachFront(ctx, line, v.rank); err != nil {
		v.addresses.leave(address, v.rank)
		return err
	}
	v.ticket = addressTicket{address: address, line: line}
	for {
		retryAt, err := v.store.TakeAddress(ctx, v.lease, address, store.LeaseTime+v.Policy.Crawl.Timeout.Std()+delay)
		if err != nil || retryAt.IsZero() {
			return err
		}
		if err := sleep(ctx, retryAt.Sub(v.store.Now())); err != nil {
			return err
		}
	}
}

func (v *visit) returnAddress(ctx context.Context) {
	ticket := v.ticket
	if ticket.line == nil {
		return
	}
	v.ticket = addressTicket{}
	freeAt := v.store.Now().Add(v.Policy.Crawl.AddressDelay.Std() + time.Millisecond)
	// If this fails the reservation runs out by itself, later.
	_ = v.store.ReturnAddress(context.WithoutCancel(ctx), v.lease, ticket.address, freeAt)
	<-ticket.line.front
	v.addresses.leave(ticket.address, v.rank)
}
