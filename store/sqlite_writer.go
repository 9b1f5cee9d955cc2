package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const (
	// lockPatience is how long a write waits for another process.
	lockPatience = 5 * time.Second
	lockPoll     = 500 * time.Microsecond
	// A batch takes no more steps after batchTime, which bounds an opt-out's wait.
	batchTime = 15 * time.Millisecond
	// After busyTime of background writing the lock is left free for restTime,
	// so that another process's poll can find it.
	busyTime = 40 * time.Millisecond
	restTime = 2 * time.Millisecond
)

var errClosed = errors.New("store: closed")

// sqliteWriter shares the one writing connection. Background writers queue for
// a place before they queue for the turn, so at most one of them is ever ahead
// of a person.
type sqliteWriter struct {
	engine *sqliteEngine
	db     *sql.DB
	conn   *sql.Conn
	run    *prepared

	turn       chan struct{}
	background sync.Mutex
	busyFor    time.Duration

	steps   map[urgency]chan batchStep
	closing chan struct{}
	batcher sync.WaitGroup
}

type batchStep struct {
	work func(*conn) error
	done chan error
}

func openSQLiteWriter(ctx context.Context, path string, e *sqliteEngine) (*sqliteWriter, error) {
	// secure_delete overwrites what is deleted; temp_store keeps it out of temporary files.
	db, err := sql.Open("sqlite", sqliteDSN(path, "busy_timeout(5000)", "synchronous(FULL)", "secure_delete(1)",
		"temp_store(MEMORY)", "cache_size(-16000)", "wal_autocheckpoint(1000)", "journal_size_limit(33554432)"))
	if err != nil {
		return nil, err
	}
	w := &sqliteWriter{engine: e, db: db, turn: make(chan struct{}, 1), closing: make(chan struct{})}
	w.steps = map[urgency]chan batchStep{batched: make(chan batchStep), crowded: make(chan batchStep)}
	if w.conn, err = db.Conn(ctx); err == nil {
		// SQLite's own wait sleeps up to 100 ms at a time and loses to a busy process; begin polls instead.
		_, err = w.conn.ExecContext(ctx, `PRAGMA busy_timeout = 0`)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	w.run = &prepared{prepare: w.conn.PrepareContext}
	w.batcher.Go(func() { w.commitBatches(w.steps[batched], background) })
	w.batcher.Go(func() { w.commitBatches(w.steps[crowded], urgent) })
	return w, nil
}

func (w *sqliteWriter) transact(ctx context.Context, level urgency, work func(*conn) error) error {
	if w.steps[level] == nil {
		return w.inTurn(ctx, level, func(deadline time.Time) error { return w.commit(deadline, work) })
	}
	step := batchStep{work: work, done: make(chan error, 1)}
	select {
	case w.steps[level] <- step:
		return <-step.done
	case <-w.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *sqliteWriter) inTurn(ctx context.Context, level urgency, use func(deadline time.Time) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline := time.Now().Add(lockPatience)
	if level != urgent {
		w.background.Lock()
		defer w.background.Unlock()
		defer w.rest(time.Now())
	}
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
		return use(deadline)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *sqliteWriter) rest(busySince time.Time) {
	if w.busyFor += time.Since(busySince); w.busyFor > busyTime {
		w.busyFor = 0
		time.Sleep(restTime)
	}
}

func (w *sqliteWriter) commit(deadline time.Time, work func(*conn) error) (err error) {
	ctx := context.Background()
	if err := w.begin(ctx, deadline); err != nil {
		return fmt.Errorf("store: %w", err)
	}
	committed := false
	defer func() {
		if !committed {
			// This fails only where the error has rolled back already.
			_, _ = w.run.ExecContext(ctx, `ROLLBACK`)
		}
	}()
	c := newConn(ctx, w.run, w.engine)
	if err := c.do(work); err != nil {
		return err
	}
	c.exec(`COMMIT`)
	committed = c.err == nil
	return c.err
}

func (w *sqliteWriter) begin(ctx context.Context, deadline time.Time) error {
	for {
		_, err := w.run.ExecContext(ctx, `BEGIN IMMEDIATE`)
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != sqlitelib.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(lockPoll)
	}
}

// commitBatches lets the steps that wait while one commit is synced share the next.
func (w *sqliteWriter) commitBatches(steps <-chan batchStep, level urgency) {
	for {
		select {
		case <-w.closing:
			return
		case first := <-steps:
			w.commitBatch(first, steps, level)
		}
	}
}

func (w *sqliteWriter) commitBatch(first batchStep, steps <-chan batchStep, level urgency) {
	batch := []batchStep{first}
	err := w.transact(context.Background(), level, func(c *conn) error {
		for started := time.Now(); ; {
			if err := c.do(batch[len(batch)-1].work); err != nil || time.Since(started) > batchTime {
				return err
			}
			select {
			case next := <-steps:
				batch = append(batch, next)
			default:
				return nil
			}
		}
	})
	for _, step := range batch {
		if err != nil && len(batch) > 1 {
			// One step's fault must not fail the others.
			step.done <- w.transact(context.Background(), level, step.work)
		} else {
			step.done <- err
		}
	}
}

// emptyLog truncates the write-ahead log, which still holds old copies of
// deleted pages.
func (w *sqliteWriter) emptyLog(ctx context.Context) error {
	for attempt := 0; attempt < 20; attempt++ {
		var busy, frames, moved int
		err := w.inTurn(ctx, background, func(time.Time) error {
			c := newConn(context.Background(), w.conn, w.engine)
			c.exec(`PRAGMA busy_timeout = 25`)
			c.get(fields{&busy, &frames, &moved}, `PRAGMA wal_checkpoint(TRUNCATE)`)
			_, err := w.conn.ExecContext(c.ctx, `PRAGMA busy_timeout = 0`)
			return errors.Join(c.err, err)
		})
		if err != nil || busy == 0 {
			return err
		}
		time.Sleep(busyTime)
	}
	return errors.New("store: a long reader keeps the write-ahead log from being emptied")
}

func (w *sqliteWriter) close() error {
	close(w.closing)
	w.batcher.Wait()
	return w.inTurn(context.Background(), urgent, func(time.Time) error {
		w.run.close()
		return errors.Join(w.conn.Close(), w.db.Close())
	})
}
