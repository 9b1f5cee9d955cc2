// Package store holds all of Doorstep's SQL, for SQLite and PostgreSQL alike.
// It is the binary's own plumbing, not a library.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/postgres"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

var (
	// ErrNotFound means that no row matched.
	ErrNotFound = db.ErrNotFound
	// ErrNewer means the store was written by a later release.
	ErrNewer = db.ErrNewer
	// ErrNoStore means that OpenExisting found none.
	ErrNoStore = db.ErrNoStore
	// ErrLocked means that another program kept the store locked for too long.
	ErrLocked = db.ErrLocked
	// ErrLongReader means that an erasure must wait for another program to stop reading.
	ErrLongReader = sqlite.ErrLongReader
)

// Store is safe for concurrent use, also beside other processes.
type Store struct {
	*frontier
	engine   db.Engine
	erasures *erasures
	searches *semaphore.Weighted
	names    *nameList
}

// Clock tells the time.
type Clock func() time.Time

// Open opens or creates a SQLite file or a postgres:// URL, and brings its schema
// up to date. A nil clock means the machine's, or on PostgreSQL the server's.
func Open(ctx context.Context, url string, clock Clock) (*Store, error) {
	return open(ctx, url, db.Options{Clock: clock})
}

// OpenExisting is Open for work whose result would look right, and be wrong, on
// a store that a mistyped address had just created.
func OpenExisting(ctx context.Context, url string) (*Store, error) {
	return open(ctx, url, db.Options{MustExist: true})
}

func open(ctx context.Context, url string, options db.Options) (*Store, error) {
	engine, err := openEngine(ctx, url, options)
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	searches := semaphore.NewWeighted(int64(process.HalfTheCores()))
	s := &Store{frontier: &frontier{engine}, engine: engine, erasures: newErasures(), searches: searches, names: &nameList{}}
	if options.KeepFormat {
		return s, nil
	}
	if err := errors.Join(s.learnTracking(ctx), s.excludeOlderHolds(ctx)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openEngine(ctx context.Context, url string, options db.Options) (db.Engine, error) {
	if IsPostgres(url) {
		return postgres.Open(ctx, url, options)
	}
	// The address is left out of the error, since it may hold a password.
	if scheme, _, isURL := strings.Cut(url, "://"); isURL {
		return nil, fmt.Errorf("store.url starts with %q, but must be a file's path or start with postgres://", scheme+"://")
	}
	return sqlite.Open(ctx, url, options)
}

// IsPostgres reports whether url names a PostgreSQL database.
func IsPostgres(url string) bool {
	return strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
}

// Created reports whether Open made a new store.
func (s *Store) Created() bool { return s.engine.Opening().Created }

// UpgradedFrom is the format from which Open migrated the store, or 0.
func (s *Store) UpgradedFrom() int { return s.engine.Opening().UpgradedFrom }

// Close waits for writes under way and closes the connections.
func (s *Store) Close() error {
	s.erasures.close()
	return s.engine.Close()
}

// Now is the store's time, to the millisecond that it keeps.
func (s *Store) Now() time.Time { return db.AsStored(s.engine.Now()) }

// Ping reports whether the exclusions can be read.
func (s *Store) Ping(ctx context.Context) error {
	c := s.read(ctx, "reading the exclusions")
	c.Exists(`SELECT 1 FROM exclusions`)
	return c.Err
}

// Examine checks that the store can be written, and that a SQLite file is not damaged.
func (s *Store) Examine(ctx context.Context) error {
	if err := s.engine.Examine(ctx); err != nil {
		return err
	}
	return s.write(ctx, "trying a write", db.Urgent, func(c *conn) error {
		// A real change, and a harmless one.
		c.bump(reviewedCounter, 1)
		c.bump(reviewedCounter, -1)
		return nil
	})
}

// conn carries the helpers that the store's transactions are made of.
type conn struct {
	*db.Conn
	index db.Index
}

func (s *Store) wrap(c *db.Conn) *conn { return &conn{Conn: c, index: s.engine.Index()} }

// read is for look-ups by key. Anything that grows with the store uses readInBulk.
func (s *Store) read(ctx context.Context, op db.Operation) *conn {
	return s.wrap(s.engine.Read(ctx, op, db.Prompt))
}

func (s *Store) readInBulk(ctx context.Context, op db.Operation) *conn {
	return s.wrap(s.engine.Read(ctx, op, db.Bulk))
}

func (s *Store) write(ctx context.Context, op db.Operation, urgency db.Urgency, work func(*conn) error) error {
	return s.engine.Write(ctx, op, urgency, func(c *db.Conn) error { return work(s.wrap(c)) })
}

// exec runs one statement in a transaction of its own.
func (s *Store) exec(ctx context.Context, op db.Operation, urgency db.Urgency, query string, args ...any) (changed int, err error) {
	err = s.write(ctx, op, urgency, func(c *conn) error {
		changed = c.Exec(query, args...)
		return nil
	})
	return changed, err
}

// forEach works through items in background transactions that are bounded by time.
func forEach[Item any](ctx context.Context, s *Store, op db.Operation, items []Item, work func(*conn, Item)) error {
	job := db.Job[Item]{Op: op, Items: items, Stride: 1}
	job.Do = func(c *db.Conn, one []Item) int {
		work(s.wrap(c), one[0])
		return 0
	}
	_, err := job.Run(ctx, s.engine)
	return err
}
