package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

const (
	// lockPatience is how long a write waits for another process.
	lockPatience = 5 * time.Second
	lockPoll     = 500 * time.Microsecond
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
	log    *os.File // the write-ahead log, only ever synced

	turn       chan struct{}
	background sync.Mutex
	busyFor    time.Duration

	batchers                   map[urgency]*batcher
	committed, closing, closed chan struct{}
	helpers                    sync.WaitGroup
}

func openSQLiteWriter(ctx context.Context, path string, e *sqliteEngine) (*sqliteWriter, error) {
	// secure_delete overwrites what is deleted; temp_store keeps it out of temporary files.
	db, err := sql.Open("sqlite", sqliteDSN(path, "busy_timeout(5000)", "synchronous(FULL)", "secure_delete(1)",
		"temp_store(MEMORY)", "cache_size(-16000)", fmt.Sprintf("wal_autocheckpoint(%d)", 2*logPages), "journal_size_limit(33554432)"))
	if err != nil {
		return nil, err
	}
	w := &sqliteWriter{
		engine: e, db: db, turn: make(chan struct{}, 1),
		committed: make(chan struct{}, 1), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	if w.conn, err = db.Conn(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c := newConn(ctx, w.conn, e)
	if w.log, err = openLog(c); err != nil {
		return nil, errors.Join(err, w.conn.Close(), db.Close())
	}
	w.run = &prepared{prepare: w.conn.PrepareContext}
	w.batchers = map[urgency]*batcher{batched: w.startBatcher(batched), crowded: w.startBatcher(crowded)}
	w.helpers.Go(w.trimLog)
	// SQLite's own wait sleeps up to 100 ms at a time and loses to a busy process; begin polls instead.
	if c.exec(`PRAGMA busy_timeout = 0`); c.err != nil {
		return nil, errors.Join(c.err, w.close())
	}
	return w, nil
}

func (w *sqliteWriter) transact(ctx context.Context, level urgency, work func(*conn) error) error {
	if b := w.batchers[level]; b != nil {
		return b.submit(ctx, work)
	}
	return w.commitInTurn(ctx, level, work)
}

// syncsInTurn reports whether a commit is on disk before anyone can read it.
// A crawl step's is synced just after, while the next writer has the turn.
func (level urgency) syncsInTurn() bool { return level != batched && level != repeatable }

func (w *sqliteWriter) commitInTurn(ctx context.Context, level urgency, work func(*conn) error) error {
	return w.inTurn(ctx, level, func(deadline time.Time) error { return w.commit(deadline, level, work) })
}

func (w *sqliteWriter) inTurn(ctx context.Context, level urgency, use func(deadline time.Time) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline := time.Now().Add(lockPatience)
	if !level.personWaits() {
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

func (w *sqliteWriter) commit(deadline time.Time, level urgency, work func(*conn) error) (err error) {
	ctx := context.Background()
	if err := w.begin(ctx, deadline, level); err != nil {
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
	select {
	case w.committed <- struct{}{}:
	default:
	}
	return c.err
}

func (w *sqliteWriter) begin(ctx context.Context, deadline time.Time, level urgency) error {
	mode := `NORMAL`
	if level.syncsInTurn() {
		mode = `FULL`
	}
	for {
		// This pragma acts when it is compiled, so it must not be a prepared statement.
		_, err := w.conn.ExecContext(ctx, `PRAGMA synchronous = `+mode)
		if err == nil {
			_, err = w.run.ExecContext(ctx, `BEGIN IMMEDIATE`)
		}
		failure, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failure.Code()&0xff != sqlitelib.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		time.Sleep(lockPoll)
	}
}

func (w *sqliteWriter) close() error {
	close(w.closing)
	w.helpers.Wait()
	close(w.closed)
	return w.inTurn(context.Background(), urgent, func(time.Time) error {
		w.run.close()
		return errors.Join(w.log.Close(), w.conn.Close(), w.db.Close())
	})
}
