package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Deleting takes a row out of its table; erasing takes what is left of it out of
// the files. Each deletion takes a number in its own transaction, and these
// counters say how far erasure has come. So it survives any crash.
const (
	owedCounter        counter = "erasure_owed"        // the last deletion
	awaitedCounter     counter = "erasure_awaited"     // the last that a person will be told of
	overwrittenCounter counter = "erasure_overwritten" // the last that is left only in the log
	erasedCounter      counter = "erasure_done"        // the last that is in no file
)

// An erasure reads the whole store. Where nobody waits for it, it takes at most this share of the time.
const unhurriedShare = 50

// oweErasure belongs in each transaction that deletes a page.
func (c *conn) oweErasure() {
	// PostgreSQL has nothing to erase, and the counter would make its writers take turns.
	if !c.Dialect.RowLocks {
		c.bump(owedCounter, 1)
	}
}

// awaitErasure asks for an erasure without delay, and returns its number.
func (c *conn) awaitErasure() int64 {
	number := c.bump(owedCounter, 1)
	c.raise(awaitedCounter, number)
	return number
}

type ledger struct{ owed, awaited, overwritten, erased int64 }

func (s *Store) ledger(ctx context.Context) (l ledger, err error) {
	const valueOf = `(SELECT value FROM counters WHERE name = `
	err = s.read(ctx, "reading what erasure is owed").MustGet(db.Fields{&l.owed, &l.awaited, &l.overwritten, &l.erased},
		`SELECT `+valueOf+`$1), `+valueOf+`$2), `+valueOf+`$3), `+valueOf+`$4)`, owedCounter, awaitedCounter, overwrittenCounter, erasedCounter)
	return l, err
}

// erasures lets a pass go on after its caller has stopped waiting, until the store is closed.
type erasures struct {
	lifetime context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
	// restUntil is when the next unhurried pass may start.
	restUntil atomic.Pointer[time.Time]
}

func newErasures() *erasures {
	e := &erasures{}
	e.lifetime, e.end = context.WithCancel(context.Background())
	e.restUntil.Store(&time.Time{})
	return e
}

func (e *erasures) close() {
	e.end()
	e.running.Wait()
}

// Erase clears all that has been deleted so far out of the files.
func (s *Store) Erase(ctx context.Context) error {
	l, err := s.ledger(ctx)
	if err != nil || l.erased >= l.owed {
		return err
	}
	done := make(chan error, 1)
	s.erasures.running.Go(func() { done <- s.eraseThrough(s.erasures.lifetime, l.owed) })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// EraseWhenDue is Erase as a chore: at once for what a person waits for, and unhurried otherwise.
func (s *Store) EraseWhenDue(ctx context.Context) error {
	l, err := s.ledger(ctx)
	switch {
	case err != nil, l.erased >= l.owed:
		return err
	case l.awaited > l.erased, l.overwritten > l.erased:
		// While a long reader holds the log, only a new takedown is worth another reading of the store.
		return s.eraseThrough(ctx, l.awaited)
	case time.Now().After(*s.erasures.restUntil.Load()):
		return s.eraseThrough(ctx, l.owed)
	}
	return nil
}

// eraseThrough erases up to one deletion. If that takes a pass, the pass serves all that is owed.
func (s *Store) eraseThrough(ctx context.Context, number int64) error {
	eraser := s.engine.Eraser()
	unlock, err := eraser.Lock(ctx)
	if err != nil {
		return db.Operation("waiting to erase").Wrap(err)
	}
	defer unlock()
	l, err := s.ledger(ctx)
	if err != nil {
		return err
	}
	if l.overwritten < number {
		if err := s.overwrite(ctx, l.owed); err != nil {
			return err
		}
		l.overwritten = l.owed
	}
	if l.erased >= l.overwritten {
		return nil
	}
	if err := eraser.EmptyLog(ctx); err != nil {
		return err
	}
	if err := s.reportErased(ctx, l.overwritten); err != nil {
		return err
	}
	return s.record(ctx, erasedCounter, l.overwritten)
}

func (s *Store) overwrite(ctx context.Context, owed int64) error {
	started := time.Now()
	if err := s.engine.Eraser().Overwrite(ctx); err != nil {
		return err
	}
	s.erasures.restUntil.Store(new(time.Now().Add(unhurriedShare * time.Since(started))))
	return s.record(ctx, overwrittenCounter, owed)
}

func (s *Store) record(ctx context.Context, progress counter, number int64) error {
	return s.write(ctx, "recording an erasure", db.Background, func(c *conn) error {
		c.raise(progress, number)
		return nil
	})
}
