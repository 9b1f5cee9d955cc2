package sqlite

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	// This long after it was asked for, a write gives up on another process's lock.
	defaultLockPatience = 5 * time.Second
	lockPoll            = 250 * time.Microsecond
	listenEvery         = time.Millisecond
	// Background work rings the bell too once it has waited this long.
	backgroundPatience = 50 * time.Millisecond
	// It gives way for this long at most, in case the ringing process is frozen.
	longestGivingWay = 20 * time.Millisecond
	// After one person another is expected. A long transaction cannot be cut short once it is being committed.
	nextPersonWithin = 250 * time.Millisecond
)

// turns shares out the one writing connection. Each kind of writer first queues
// for its kind's place, so an opt-out has at most one of each kind ahead of it.
type turns struct {
	places                   map[db.Urgency]*semaphore.Weighted
	turn                     *semaphore.Weighted
	people                   atomic.Int32
	lastPerson, lastListened atomic.Pointer[time.Time]
	bell                     bell
}

func newTurns(path string) *turns {
	background := newMutex()
	t := &turns{
		places: map[db.Urgency]*semaphore.Weighted{
			db.Urgent: newMutex(), db.OptOut: newMutex(), db.Trial: newMutex(),
			db.Background: background, db.CrawlStep: background,
		},
		turn: newMutex(),
		bell: bell(path + bellEnding),
	}
	t.lastPerson.Store(&time.Time{})
	t.lastListened.Store(&time.Time{})
	return t
}

// take makes an attempt in its turn, and again while that returns db.ErrLocked.
func (t *turns) take(ctx context.Context, urgency db.Urgency, deadline time.Time, attempt func() error) error {
	place := t.places[urgency]
	if err := place.Acquire(ctx, 1); err != nil {
		return err
	}
	defer place.Release(1)
	if urgency.PersonWaits() {
		t.notePerson()
		t.people.Add(1)
		defer t.people.Add(-1)
	}
	started, ringing := time.Now(), false
	for {
		if !urgency.PersonWaits() && !ringing {
			t.giveWay()
		}
		err := t.once(ctx, attempt)
		if !errors.Is(err, db.ErrLocked) || time.Now().After(deadline) {
			return err
		}
		if !ringing && (urgency.PersonWaits() || time.Since(started) > backgroundPatience) {
			var stop func()
			stop, ringing = t.bell.ring()
			if ringing {
				defer stop()
			}
		}
		// SQLite's own wait sleeps up to 100 ms at a time, and loses to a busy process.
		time.Sleep(lockPoll)
	}
}

func (t *turns) once(ctx context.Context, attempt func() error) error {
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.turn.Release(1)
	return attempt()
}

func (t *turns) giveWay() {
	for started := time.Now(); t.bell.isRinging() && time.Since(started) < longestGivingWay; {
		time.Sleep(lockPoll)
	}
}

// peopleAreAbout is true while a person waits, in any process, and for a little while after.
func (t *turns) peopleAreAbout() bool {
	if t.people.Load() > 0 || t.hearsBell() {
		t.notePerson()
	}
	return time.Since(*t.lastPerson.Load()) < nextPersonWithin
}

// hearsBell listens only now and then, since that takes several system calls.
func (t *turns) hearsBell() bool {
	if time.Since(*t.lastListened.Load()) < listenEvery {
		return false
	}
	t.lastListened.Store(new(time.Now()))
	return t.bell.isRinging()
}

func (t *turns) notePerson() { t.lastPerson.Store(new(time.Now())) }
