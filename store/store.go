// Package store holds all of Doorstep's SQL, for SQLite and PostgreSQL alike.
// It is the binary's own plumbing, not a library.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrNotFound means that no row matched.
var ErrNotFound = errors.New("not found")

// Store is safe for concurrent use, also beside other processes.
type Store struct {
	engine engine
}

// engine is everything that differs between SQLite and PostgreSQL.
type engine interface {
	now() time.Time
	dialect() *dialect
	reader(ctx context.Context) *conn
	// transact may run work more than once; only its last run is committed.
	transact(ctx context.Context, level urgency, work func(*conn) error) error
	// scrub removes deleted content from the engine's files, where it can.
	scrub(ctx context.Context) error
	// wipeGaps also finds stray copies of it, by reading the whole store. scrub must follow.
	wipeGaps(ctx context.Context) error
	close() error
}

// urgency decides who writes first where writers take turns.
type urgency int

const (
	urgent     urgency = iota // a person is waiting
	crowded                   // the same, for opt-outs, which come in bursts and share commits
	background                // sweeps and imports
	batched                   // crawl steps, which share commits
	repeatable                // indexing, which is simply done again if a power cut undoes it
)

func (level urgency) personWaits() bool { return level == urgent || level == crowded }

// Clock tells the time.
type Clock func() time.Time

// Open opens a SQLite file or a postgres:// URL and brings its schema up to
// date. A nil clock means the machine's, or on PostgreSQL the server's.
func Open(ctx context.Context, url string, clock Clock) (*Store, error) {
	open := openSQLite
	if IsPostgres(url) {
		open = openPostgres
	}
	opened, err := open(ctx, url, clock)
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return &Store{engine: opened}, nil
}

// IsPostgres reports whether url names a PostgreSQL database.
func IsPostgres(url string) bool {
	return strings.HasPrefix(url, "postgres://") || strings.HasPrefix(url, "postgresql://")
}

// Close waits for writes under way and closes the connections.
func (s *Store) Close() error { return s.engine.close() }

// Now is the store's time, to the millisecond that it keeps.
func (s *Store) Now() time.Time { return time.UnixMilli(s.engine.now().UnixMilli()).UTC() }

// Ping reports whether the exclusions can be read.
func (s *Store) Ping(ctx context.Context) error {
	c := s.read(ctx)
	c.exists(`SELECT 1 FROM exclusions`)
	return c.err
}

func (s *Store) read(ctx context.Context) *conn { return s.engine.reader(ctx) }

func (s *Store) write(ctx context.Context, level urgency, work func(*conn) error) error {
	return s.engine.transact(ctx, level, work)
}

// exec runs one statement in a transaction of its own.
func (s *Store) exec(ctx context.Context, level urgency, query string, args ...any) (changed int, err error) {
	err = s.write(ctx, level, func(c *conn) error {
		changed = c.exec(query, args...)
		return nil
	})
	return changed, err
}

// Examine checks that the store can be written, and that a SQLite file is not damaged.
func (s *Store) Examine(ctx context.Context) error {
	if c := s.read(ctx); !c.dialect.rowLocks {
		if verdict := value[string](c, `PRAGMA quick_check(1)`); c.err != nil || verdict != "ok" {
			return errors.Join(c.err, fmt.Errorf("the store is damaged: %s", verdict))
		}
	}
	return s.write(ctx, urgent, func(c *conn) error {
		c.bump(scrubCounter, 1) // a real change, and a harmless one
		return nil
	})
}
