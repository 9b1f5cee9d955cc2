package exclusions

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// These are lengths of real time, since a store that hangs does so whatever its clock says.
const (
	// A trial's result answers every question for this long.
	trialInterval = time.Second
	// A trial that takes longer than this counts as failed.
	trialPatience = 3 * time.Second
	// Just after a success, a question waits only this long for the next trial, so that a short lock holds nobody up.
	briefWait = 50 * time.Millisecond
)

// ErrNotReady means that a site could not be stopped now, so nothing may be fetched or called allowed.
var ErrNotReady = errors.New("the store cannot take an opt-out")

var errSlowTrial = fmt.Errorf("a write waited for over %s; look for another program that holds a lock", trialPatience)

// Ready returns ErrNotReady, with the cause, while an opt-out would not be saved.
// However often it is called, it writes once a second at most.
func (s *Store) Ready(ctx context.Context) error { return s.readiness.check(ctx) }

// DoubtReadiness follows an opt-out that has failed. The next question then waits for a new trial.
func (s *Store) DoubtReadiness() { s.readiness.forget() }

// readiness finds out whether the store takes opt-outs, by trying while somebody wants to know.
type readiness struct {
	db db.Database

	mu sync.Mutex
	// ended is the latest trial with a result, and running the one under way. Either may be nil.
	ended, running *trial
}

type trial struct {
	startedAt, endedAt time.Time
	err                error
	done               chan struct{}
}

func (r *readiness) check(ctx context.Context) error {
	err := r.obstacle(ctx)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrNotReady, err)
	}
	return err
}

func (r *readiness) obstacle(ctx context.Context) error {
	if r.db.Engine.Disk().IsFull() {
		return db.ErrDiskFull
	}
	ended, running := r.trials(ctx)
	if running == nil {
		return ended.err
	}
	wait, meanwhile := trialPatience, errSlowTrial
	if ended != nil && ended.err == nil && time.Since(ended.endedAt) < trialPatience {
		wait, meanwhile = briefWait, nil
	}
	select {
	case <-running.done:
		return running.err
	case <-time.After(time.Until(running.startedAt.Add(wait))):
		return meanwhile
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// trials starts a new one when the last is too old.
func (r *readiness) trials(ctx context.Context) (ended, running *trial) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isDue := r.ended == nil || time.Since(r.ended.endedAt) >= trialInterval
	if isDue && r.running == nil {
		r.running = &trial{startedAt: time.Now(), done: make(chan struct{})}
		go r.run(context.WithoutCancel(ctx), r.running) // others wait for it too
	}
	return r.ended, r.running
}

func (r *readiness) run(ctx context.Context, t *trial) {
	t.err = r.db.Write(ctx, "trying a write", db.Trial, rehearseOptOut)
	t.endedAt = time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended, r.running = t, nil
	close(t.done)
}

func (r *readiness) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = nil
}

// rehearseOptOut needs an opt-out's locks and rights, and the disk. Nobody ever sees its row.
func rehearseOptOut(c *db.Conn) error {
	nowhere := exclusion.Exclusion{Rule: site.Rule{Scope: site.ScopeSite}, Source: exclusion.FromForm}
	Lock(c)
	c.Exec(`INSERT INTO exclusions (`+columns+`) VALUES ($1, $2, $3, $4, $5, $6, FALSE)`, Key(nowhere, c.Now)...)
	c.Exec(`DELETE FROM exclusions WHERE `+ByKey, Key(nowhere)...)
	return nil
}
