// Package sqlite keeps a store in a file, and its search index in another beside it.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
	driver "modernc.org/sqlite"

	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Engine has one writing connection, and a pool of readers for each lane.
type Engine struct {
	path         string
	file         os.FileInfo
	clock        func() time.Time
	opening      db.Opening
	lockPatience time.Duration

	prompt, bulk *readers
	writer       *writer
	// upkeep is held to write the index or to erase.
	upkeep *fileLock
	index  *index
	inUse  *flock.Flock
	// journal is nil if there is none.
	journal *journal
}

type readers struct {
	pool *sql.DB
	run  *prepared
}

func openReaders(path string, connections int) (*readers, error) {
	pool, err := sql.Open("sqlite", dsn(path, "busy_timeout(5000)", "query_only(1)"))
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return &readers{pool: pool, run: &prepared{prepare: pool.PrepareContext}}, nil
}

// Open opens a store's file and brings it to the newest format.
func Open(ctx context.Context, name string, options db.Options) (*Engine, error) {
	// Syncing a file's times as well can double the cost of a commit.
	_, _ = driver.Fdatasync(true) // where it is not available, fsync is right

	path, err := findFile(ctx, name, options.MustExist)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	inUse, err := markInUse(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	e, err := open(ctx, path, options)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), inUse.Unlock())
	}
	e.inUse = inUse
	return e, nil
}

func open(ctx context.Context, path string, options db.Options) (*Engine, error) {
	isNew, err := isEmpty(ctx, path) // a restore may have filled it while the lock was awaited
	if err != nil {
		return nil, err
	}
	upgradedFrom, err := prepareFile(ctx, path, isNew, options)
	if err != nil {
		return nil, err
	}
	for _, ending := range []string{upkeepEnding, bellEnding} {
		if err := createLike(path, path+ending); err != nil {
			return nil, err
		}
	}
	e := &Engine{path: path, clock: options.Clock, upkeep: newFileLock(path + upkeepEnding)}
	e.opening = db.Opening{Created: isNew, UpgradedFrom: upgradedFrom}
	e.file, err = os.Stat(path)
	if err != nil {
		return nil, err
	}
	e.journal, err = newJournal(e, options.Journal)
	if err != nil {
		return nil, err
	}
	e.lockPatience = cmp.Or(options.LockPatience, defaultLockPatience)
	if e.clock == nil {
		e.clock = time.Now
	}
	e.index = &index{engine: e, path: path + indexEnding}
	// A pool connects on first use, so until then there is nothing to close.
	connections := max(8, process.Cores())
	e.prompt, err = openReaders(path, connections)
	if err != nil {
		return nil, err
	}
	e.bulk, err = openReaders(path, connections)
	if err != nil {
		return nil, err
	}
	e.writer, err = openWriter(ctx, path, e.clock)
	return e, err
}

// Now is the store's time.
func (e *Engine) Now() time.Time { return e.clock() }

// Opening is what opening the store did to it.
func (e *Engine) Opening() db.Opening { return e.opening }

// Read gives out a Conn on which each statement sees the latest commit.
func (e *Engine) Read(ctx context.Context, op db.Operation, lane db.Lane) *db.Conn {
	if lane == db.Bulk {
		return db.NewConn(ctx, op, e.bulk.run, Dialect, e.clock())
	}
	// These statements are short, and a context that can be cancelled costs two goroutines for each.
	c := db.NewConn(context.WithoutCancel(ctx), op, e.prompt.run, Dialect, e.clock())
	c.Fail(ctx.Err())
	return c
}

// Write runs work in a transaction, and returns once that is on disk.
func (e *Engine) Write(ctx context.Context, op db.Operation, urgency db.Urgency, work func(*db.Conn) error) error {
	if err := e.requireInPlace(); err != nil {
		return op.Wrap(err)
	}
	err := e.writer.write(request{ctx: ctx, op: op, urgency: urgency, work: work, deadline: time.Now().Add(e.lockPatience)})
	// Bulk work waits too, or an opt-out would find the journal far behind.
	if err == nil && e.journal != nil && (urgency.PersonWaits() || urgency == db.Background) {
		e.journal.await()
	}
	return err
}

// requireInPlace keeps a process from confirming what it could only write to a file that nobody will open again.
func (e *Engine) requireInPlace() error {
	present, err := os.Stat(e.path)
	if err == nil && !os.SameFile(present, e.file) {
		return errors.New("another file has been put in the store's place; restart this process")
	}
	return err
}

func (e *Engine) peopleAreAbout() bool { return e.writer.turns.peopleAreAbout() }

// compute is for work that keeps a core busy. It gives way while people are writing.
func (e *Engine) compute(work func()) {
	if e.peopleAreAbout() {
		process.Aside(work)
		return
	}
	work()
}

// Index is the search index.
func (e *Engine) Index() db.Index { return e.index }

// Eraser clears deleted rows out of the files.
func (e *Engine) Eraser() db.Eraser { return eraser{e} }

// Examine reads the whole file for damage.
func (e *Engine) Examine(ctx context.Context) error {
	c := e.Read(ctx, "looking for damage", db.Bulk)
	verdict := db.Value[string](c, `PRAGMA quick_check(1)`)
	if c.Err == nil && verdict != "ok" {
		return fmt.Errorf("the store is damaged: %s", verdict)
	}
	return c.Err
}

// Close waits for writes under way.
func (e *Engine) Close() error {
	return errors.Join(e.prompt.pool.Close(), e.bulk.pool.Close(), e.writer.close(), e.inUse.Unlock())
}
