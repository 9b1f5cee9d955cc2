// Package postgres keeps a store in a PostgreSQL database.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"golang.org/x/sync/semaphore"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	patience    = 15 * time.Second
	connections = 12
	// Each kind of work has a share of the connections. They never add up to all, so prompt reads have one.
	backgroundWrites, bulkReads, urgentWrites, optOutWrites = 4, 3, 2, 2
)

// Engine is a pool of connections.
type Engine struct {
	pool    *sql.DB
	clock   *clock
	opening db.Opening
	writes  map[db.Urgency]*semaphore.Weighted
	bulk    *semaphore.Weighted
}

// Open connects to a database and brings its store to the newest format.
func Open(ctx context.Context, url string, options db.Options) (*Engine, error) {
	settings, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	if settings.ConnectTimeout == 0 {
		settings.ConnectTimeout = 5 * time.Second
	}
	background, optOuts := semaphore.NewWeighted(backgroundWrites), semaphore.NewWeighted(optOutWrites)
	e := &Engine{
		pool: stdlib.OpenDB(*settings, stdlib.OptionAfterConnect(setUpSession)),
		bulk: semaphore.NewWeighted(bulkReads),
		writes: map[db.Urgency]*semaphore.Weighted{
			db.Urgent: semaphore.NewWeighted(urgentWrites), db.OptOut: optOuts, db.Trial: optOuts,
			db.Background: background, db.CrawlStep: background,
		},
	}
	e.pool.SetMaxOpenConns(connections)
	e.pool.SetMaxIdleConns(connections)
	e.pool.SetConnMaxIdleTime(time.Minute)
	if err := e.migrate(ctx, options); err != nil {
		return nil, errors.Join(err, e.pool.Close())
	}
	e.clock, err = startClock(ctx, e.pool, options.Clock)
	if err != nil {
		return nil, errors.Join(err, e.pool.Close())
	}
	if err := e.adoptDump(ctx); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// setUpSession uses statements, since a pooler refuses these as start-up parameters.
func setUpSession(ctx context.Context, conn *pgx.Conn) error {
	// A frozen process must give up its row locks before its leases run out,
	// and a confirmed opt-out is on disk whatever the server's default.
	_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '3s'; SET synchronous_commit = on`)
	return err
}

func (e *Engine) migrate(ctx context.Context, options db.Options) error {
	if err := e.pool.QueryRowContext(ctx, `SELECT to_regclass('policies') IS NULL`).Scan(&e.opening.Created); err != nil {
		return err
	}
	if e.opening.Created && options.MustExist {
		return db.ErrNoStore
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	migration := db.Migration{Pool: e.pool, Dialect: Dialect, Kind: goose.DialectPostgres, Goose: []goose.ProviderOption{goose.WithSessionLocker(locker)}}
	e.opening.UpgradedFrom, err = migration.Run(ctx, options)
	return err
}

// Now is the server's time.
func (e *Engine) Now() time.Time { return e.clock.now() }

// Opening is what opening the store did to it.
func (e *Engine) Opening() db.Opening { return e.opening }

// Read gives out a Conn on which each statement sees the latest commit.
func (e *Engine) Read(ctx context.Context, op db.Operation, lane db.Lane) *db.Conn {
	c := db.NewConn(ctx, op, e.pool, Dialect, e.Now())
	c.Admit = func(ctx context.Context) (context.Context, func(), error) {
		if lane == db.Bulk {
			return admit(ctx, e.bulk)
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		return ctx, cancel, nil
	}
	return c
}

// admit waits for one of a share's connections, and bounds the wait and the work together.
func admit(ctx context.Context, share *semaphore.Weighted) (admitted context.Context, done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	if err := share.Acquire(ctx, 1); err != nil {
		cancel()
		return nil, nil, err
	}
	return ctx, func() {
		share.Release(1)
		cancel()
	}, nil
}

// Write runs work in a transaction, and again if that was chosen to end a deadlock or met a read-only session.
func (e *Engine) Write(ctx context.Context, op db.Operation, urgency db.Urgency, work func(*db.Conn) error) error {
	const mostAttempts = 5
	ctx, done, err := admit(ctx, e.writes[urgency])
	if err != nil {
		return op.Wrap(err)
	}
	defer done()
	for attempt := 1; ; attempt++ {
		err := e.commit(ctx, op, work)
		if attempt == 1 && hasCode(err, readOnlyTransaction) {
			e.dropIdleConnections()
			continue
		}
		if !hasCode(err, deadlockDetected) || attempt == mostAttempts {
			return err
		}
	}
}

const deadlockDetected, readOnlyTransaction = "40P01", "25006"

func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == code
}

// dropIdleConnections is for sessions that began read-only, or on a standby. They stay so after the database has recovered.
func (e *Engine) dropIdleConnections() {
	e.pool.SetMaxIdleConns(0)
	e.pool.SetMaxIdleConns(connections)
}

func (e *Engine) commit(ctx context.Context, op db.Operation, work func(*db.Conn) error) error {
	tx, err := e.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return op.Wrap(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err := db.NewConn(ctx, op, tx, Dialect, e.Now()).Do(work); err != nil {
		return err
	}
	return op.Wrap(tx.Commit())
}

// Index is the search index.
func (e *Engine) Index() db.Index { return index{e} }

// Eraser has nothing to do: deleted rows stay in the server's files until it vacuums them.
func (e *Engine) Eraser() db.Eraser { return leftToVacuum{} }

type leftToVacuum struct{}

func (leftToVacuum) Lock(context.Context) (unlock func(), err error) { return func() {}, nil }
func (leftToVacuum) Overwrite(context.Context) error                 { return nil }
func (leftToVacuum) EmptyLog(context.Context) error                  { return nil }

// Disk is not known, since it is the server's.
func (e *Engine) Disk() db.Disk { return db.Disk{} }

// Examine leaves damage to the server's own checks.
func (e *Engine) Examine(context.Context) error { return nil }

// Close waits for statements under way.
func (e *Engine) Close() error {
	e.clock.close()
	return e.pool.Close()
}
