package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// journalPatience is the longest that a person waits for the journal, whose disk may be slow or gone.
const journalPatience = 500 * time.Millisecond

// journalPosition is kept in the journal, and is the last entry of the store's queue that it has.
const journalPosition db.Counter = "journal_position"

var errOtherHistory = errors.New("it has records that this store lacks; restart serve to take them over")

// journal is a second file that is kept up to date with a store's records. It is a store
// without a crawl, so it is migrated like one, and a restore reads it like one.
type journal struct {
	engine  *Engine
	path    string
	writing *semaphore.Weighted
	// position is the furthest that this process has taken it.
	position atomic.Int64
	// startedAt is nil unless a writing is under way.
	startedAt atomic.Pointer[time.Time]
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
	return db.New(e).Write(ctx, "starting the journal", db.Background, startQueue)
}

// StopJournal leaves the journal's file as it is.
func (e *Engine) StopJournal(ctx context.Context) error {
	return db.New(e).Write(ctx, "stopping the journal", db.Background, func(c *db.Conn) error {
		dropQueue(c)
		return nil
	})
}

// KeepJournal brings the journal up to date, and makes it again if it has gone.
func (e *Engine) KeepJournal(ctx context.Context) error {
	if e.journal == nil {
		return nil
	}
	c := e.Read(ctx, "reading the journal's queue", db.Prompt)
	if spanOfQueue(c, "main") == (queueSpan{}) {
		return c.Err // no serve has started one
	}
	if _, err := os.Stat(e.journal.path); errors.Is(err, os.ErrNotExist) {
		if err := e.StartJournal(ctx); err != nil {
			return err
		}
	}
	if err := e.journal.catchUp(ctx, ctx); err != nil {
		return err
	}
	return e.trimQueue(ctx, e.journal.position.Load())
}

// await returns when the journal has all that was committed, or is late. The chore reports any error.
func (j *journal) await() {
	since := time.Now()
	if startedAt := j.startedAt.Load(); startedAt != nil {
		since = *startedAt
	}
	patience, cancel := context.WithDeadline(context.Background(), since.Add(journalPatience))
	defer cancel()
	go func() {
		defer cancel()
		_ = j.catchUp(context.Background(), patience)
	}()
	<-patience.Done()
}

// catchUp waits for another's writing no longer than patience lasts. That writing may serve for both.
func (j *journal) catchUp(ctx, patience context.Context) error {
	c := j.engine.Read(ctx, "reading the journal's queue", db.Prompt)
	wanted := spanOfQueue(c, "main")
	if c.Err != nil || wanted.first == wanted.last {
		return c.Err
	}
	if err := j.writing.Acquire(patience, 1); err != nil {
		return err
	}
	defer j.writing.Release(1)
	position := j.position.Load()
	if position >= wanted.last && spanOfQueue(c, "main").has(position) {
		return nil
	}
	j.startedAt.Store(new(time.Now()))
	defer j.startedAt.Store(nil)
	err := j.write(ctx)
	if hasCode(err, sqlitelib.SQLITE_CORRUPT, sqlitelib.SQLITE_NOTADB) {
		err = errors.Join(err, SetAside(j.path, j.engine.clock())) // the next writing starts a new one
	}
	if err != nil {
		return fmt.Errorf("the journal %s: %w", j.path, err)
	}
	return nil
}

// write opens the file each time, so that it outlasts a folder that was mounted again.
func (j *journal) write(ctx context.Context) error {
	file, err := j.open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	c := file.Conn(ctx, "writing")
	attach(c, j.engine.path)
	c.Exec(`BEGIN`)
	// This locks the journal before the store is read, so that no process puts back an earlier state.
	c.Start(journalPosition, 0)
	standing, err := History{c, "source"}.Compare(History{c, "main"})
	if err != nil {
		return err
	}
	if !standing.Continues() {
		return errOtherHistory
	}
	queued, position := spanOfQueue(c, "source"), c.Counter(journalPosition)
	if queued.has(position) {
		copyRecords(c, queuedAfter(position))
	} else {
		replaceRecords(c)
	}
	c.Set(journalPosition, queued.last)
	c.Exec(`COMMIT`)
	if c.Err == nil {
		j.position.Store(queued.last)
	}
	return c.Err
}

func (j *journal) open(ctx context.Context) (*File, error) {
	if err := createLike(j.engine.path, j.path); err != nil {
		return nil, err
	}
	file, err := connect(j.path)
	if err != nil || db.FormatOf(file.Conn(ctx, "reading its format")) == db.NewestFormat() {
		return file, err
	}
	// A connection that has seen the file empty would look for its tables in the store.
	if err := file.Close(); err != nil {
		return nil, err
	}
	if _, err := migrate(ctx, dsn(j.path, migrating...), db.Options{}); err != nil {
		return nil, err
	}
	return connect(j.path)
}
