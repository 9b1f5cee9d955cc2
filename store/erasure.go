package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// An erasure reads the whole store. Where nobody waits for it, it takes at most this share of the time.
const unhurriedShare = 50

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
	l, err := s.db.Ledger(ctx)
	if err != nil || l.Done >= l.Owed {
		return err
	}
	done := make(chan error, 1)
	s.erasures.running.Go(func() { done <- s.eraseThrough(s.erasures.lifetime, l.Owed) })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// EraseWhenDue is the chore that erases: at once for what a person waits for, and unhurried otherwise.
func (s *Store) EraseWhenDue(ctx context.Context) error {
	l, err := s.db.Ledger(ctx)
	switch {
	case err != nil, l.Done >= l.Owed:
		return err
	case l.Awaited > l.Done, l.Overwritten > l.Done:
		// While a long reader holds the log, only a new takedown is worth another reading of the store.
		return s.eraseThrough(ctx, l.Awaited)
	case time.Now().After(*s.erasures.restUntil.Load()):
		return s.eraseThrough(ctx, l.Owed)
	}
	return nil
}

// eraseThrough erases up to one deletion. If that takes a pass, the pass serves all that is owed.
func (s *Store) eraseThrough(ctx context.Context, number int64) error {
	eraser := s.db.Engine.Eraser()
	unlock, err := eraser.Lock(ctx)
	if err != nil {
		return db.Operation("waiting to erase").Wrap(err)
	}
	defer unlock()
	l, err := s.db.Ledger(ctx)
	if err != nil {
		return err
	}
	if l.Overwritten < number {
		if err := s.overwrite(ctx, l.Owed); err != nil {
			return err
		}
		l.Overwritten = l.Owed
	}
	if l.Done >= l.Overwritten {
		return nil
	}
	if err := eraser.EmptyLog(ctx); err != nil {
		return err
	}
	if err := s.Cases.ReportErased(ctx, l.Overwritten); err != nil {
		return err
	}
	return s.db.RecordProgress(ctx, db.ErasureDone, l.Overwritten)
}

func (s *Store) overwrite(ctx context.Context, owed int64) error {
	started := time.Now()
	if err := s.db.Engine.Eraser().Overwrite(ctx); err != nil {
		return err
	}
	s.erasures.restUntil.Store(new(time.Now().Add(unhurriedShare * time.Since(started))))
	return s.db.RecordProgress(ctx, db.ErasureOverwritten, owed)
}
