package sqlite

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// JournalPatience is the longest that anything waits for the journal, whose disk may hang.
const JournalPatience = 2 * time.Second

// journal is a second file that is kept up to date with a store's records. It is a store
// without a crawl, so it is migrated like one, and a restore reads it like one.
type journal struct {
	engine  *Engine
	path    string
	writing *semaphore.Weighted
	// position is the last entry of the store's queue that this process has seen it to have.
	position atomic.Int64
	// startedAt is nil unless a writing is under way, and failure unless the last one failed.
	startedAt atomic.Pointer[time.Time]
	failure   atomic.Pointer[error]
}

func newJournal(e *Engine, name string) (*journal, error) {
	if name == "" {
		return nil, nil
	}
	path, err := filepath.Abs(name)
	return &journal{engine: e, path: path, writing: newMutex()}, err
}

// StartJournal has every process queue its changes for the journal.
func (e *Engine) StartJournal(ctx context.Context) error {
	const op = "starting the journal"
	c := e.Read(ctx, op, db.Prompt)
	if hasQueue(c) || c.Err != nil {
		return c.Err
	}
	return db.New(e).Write(ctx, op, db.Background, startQueue)
}

// StopJournal leaves the journal's file as it is.
func (e *Engine) StopJournal(ctx context.Context) error {
	return db.New(e).Write(ctx, "stopping the journal", db.Background, func(c *db.Conn) error {
		dropQueue(c)
		return nil
	})
}

// KeepJournal looks at the file even if nothing is queued, since it may have gone or been exchanged.
func (e *Engine) KeepJournal(ctx context.Context) error {
	j := e.journal
	if j == nil {
		return nil
	}
	queued, err := j.queued(ctx)
	if err != nil || queued == (queueSpan{}) {
		return err // no serve has started one
	}
	if err := j.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	err = j.update(ctx)
	j.writing.Release(1)
	if err != nil {
		return err
	}
	return e.trimQueue(ctx, j.position.Load())
}

// JournalFailure says why the journal may lack what this process has committed.
func (e *Engine) JournalFailure() error {
	j := e.journal
	if j == nil {
		return nil
	}
	startedAt, failure := j.startedAt.Load(), j.failure.Load()
	switch {
	case startedAt != nil && time.Since(*startedAt) >= JournalPatience:
		return fmt.Errorf("the journal %s: writing has taken over %s", j.path, JournalPatience)
	case failure != nil:
		return *failure
	}
	return nil
}

func (j *journal) queued(ctx context.Context) (queueSpan, error) {
	c := j.engine.Read(ctx, "reading the journal's queue", db.Prompt)
	span := spanOfQueue(c, "main")
	return span, c.Err
}

// await returns when the journal has all that was committed, has failed or is late. Once a writing is late, nobody waits for it.
func (j *journal) await() {
	wanted, err := j.queued(context.Background())
	if err != nil || wanted.first == wanted.last {
		return
	}
	since := time.Now()
	if startedAt := j.startedAt.Load(); startedAt != nil {
		since = *startedAt
	}
	patience, cancel := context.WithDeadline(context.Background(), since.Add(JournalPatience))
	defer cancel()
	go func() {
		defer cancel()
		j.reach(patience, wanted.last)
	}()
	<-patience.Done()
}

// reach writes unless the writing that it has waited for went far enough.
func (j *journal) reach(patience context.Context, wanted int64) {
	if j.writing.Acquire(patience, 1) != nil {
		return
	}
	defer j.writing.Release(1)
	ctx, position := context.WithoutCancel(patience), j.position.Load()
	queued, err := j.queued(ctx)
	if err == nil && position >= wanted && queued.has(position) {
		return
	}
	_ = j.update(ctx) // JournalFailure has it
}

func (j *journal) update(ctx context.Context) error {
	j.startedAt.Store(new(time.Now()))
	defer j.startedAt.Store(nil)
	position, err := writeJournal(ctx, j.engine.path, j.path)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("the journal %s: %w", j.path, err)
		j.failure.Store(&err)
		return err
	}
	j.position.Store(position)
	j.failure.Store(nil)
	return nil
}
