package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	sqlitelib "modernc.org/sqlite/lib"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

var errClosed = errors.New("the store is closed")

// request is a transaction that has been asked for.
type request struct {
	ctx      context.Context
	op       db.Operation
	urgency  db.Urgency
	deadline time.Time
	work     func(*db.Conn) error
}

// writer owns the one writing connection.
type writer struct {
	path  string
	clock func() time.Time
	pool  *sql.DB
	conn  *sql.Conn
	run   *prepared
	turns *turns
	// logLimit is the connection's present wal_autocheckpoint.
	logLimit  int
	logIsLong chan struct{}

	batchers        map[db.Urgency]*batcher
	closing, closed chan struct{}
	helpers         sync.WaitGroup
}

func openWriter(ctx context.Context, path string, clock func() time.Time) (*writer, error) {
	// secure_delete overwrites what is deleted; temp_store keeps it out of temporary files.
	pool, err := sql.Open("sqlite", dsn(path, "busy_timeout(5000)", "synchronous(FULL)", "secure_delete(1)",
		"temp_store(MEMORY)", "cache_size(-16000)", "journal_size_limit(33554432)"))
	if err != nil {
		return nil, err
	}
	w := &writer{
		path: path, clock: clock, pool: pool, turns: newTurns(path), logLimit: -1, logIsLong: make(chan struct{}, 1),
		closing: make(chan struct{}), closed: make(chan struct{}),
	}
	w.conn, err = pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	// From here on, turns does the waiting.
	if _, err := w.conn.ExecContext(ctx, `PRAGMA busy_timeout = 0`); err != nil {
		return nil, errors.Join(err, w.conn.Close(), pool.Close())
	}
	w.run = &prepared{prepare: w.conn.PrepareContext}
	w.batchers = map[db.Urgency]*batcher{db.CrawlStep: w.startBatcher(), db.OptOut: w.startBatcher()}
	w.helpers.Go(w.copyLongLogs)
	return w, nil
}

func (w *writer) write(r request) error {
	if b, isBatched := w.batchers[r.urgency]; isBatched {
		return b.submit(r)
	}
	return w.commitInTurn(r)
}

// commitInTurn returns the work's own error as it is, and names the operation in any other.
func (w *writer) commitInTurn(r request) error {
	var outcome error
	err := w.turns.take(r.ctx, r.urgency, r.deadline, func() error {
		if err := w.begin(r.urgency); err != nil {
			return err
		}
		// Its client may have left in the moment before the lock came free.
		if err := r.ctx.Err(); err != nil {
			w.newConn(r.op).Exec(`ROLLBACK`)
			return err
		}
		outcome = w.commit(r)
		return nil
	})
	if err != nil {
		return r.op.Wrap(err)
	}
	return outcome
}

func (w *writer) begin(urgency db.Urgency) error {
	if err := w.limitLog(urgency); err != nil {
		return err
	}
	_, err := w.run.ExecContext(context.Background(), `BEGIN IMMEDIATE`)
	if hasCode(err, sqlitelib.SQLITE_BUSY) {
		return db.ErrLocked
	}
	return err
}

func (w *writer) commit(r request) error {
	c := w.newConn(r.op)
	if !r.urgency.PersonWaits() {
		c.PeopleAreAbout = w.turns.peopleAreAbout
	}
	err := c.Do(r.work)
	if err == nil {
		c.Exec(`COMMIT`)
		err = c.Err
	}
	if err != nil {
		w.newConn(r.op).Exec(`ROLLBACK`) // this fails only where the error has rolled back already
	}
	return err
}

// A transaction that has begun is not interrupted.
func (w *writer) newConn(op db.Operation) *db.Conn {
	return db.NewConn(context.Background(), op, w.run, Dialect, w.clock())
}

func (w *writer) close() error {
	close(w.closing)
	w.helpers.Wait()
	close(w.closed)
	return w.turns.once(context.Background(), func() error {
		w.run.close()
		return errors.Join(w.conn.Close(), w.pool.Close())
	})
}
