// Package store opens Doorstep's database, on SQLite or PostgreSQL, and composes the transactions that span
// subjects. Each subject has a package below it, which alone writes its tables. There is no SQL here.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/bulklists"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/datasets"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/postgres"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
	"github.com/doorstep-bot/doorstep/store/keys"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/owners"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/store/policies"
	"github.com/doorstep-bot/doorstep/store/reports"
)

var (
	// ErrNotFound means that no row matched.
	ErrNotFound = db.ErrNotFound
	// ErrNewer means the store was written by a later release.
	ErrNewer = db.ErrNewer
	// ErrOlder means that the store has not been upgraded yet.
	ErrOlder = db.ErrOlder
	// ErrNoStore means that one had to exist, and does not.
	ErrNoStore = db.ErrNoStore
	// ErrLocked means that another program kept the store locked for too long.
	ErrLocked = db.ErrLocked
	// ErrLongReader means that an erasure must wait for another program to stop reading.
	ErrLongReader = sqlite.ErrLongReader
)

// Store is safe for concurrent use, also beside other processes.
type Store struct {
	Accounts   *accounts.Store
	BulkLists  *bulklists.Store
	Cases      *casebook.Store
	DataSets   *datasets.Store
	Exclusions *exclusions.Store
	Frontier   *frontier.Store
	Keys       *keys.Store
	Logbook    *logbook.Store
	Owners     *owners.Store
	Pages      *pages.Store
	Policies   *policies.Store
	Reports    *reports.Store

	db       db.Database
	erasures *erasures
	// These two serve Clear.
	files frontier.FileCache
	asked askedFiles
}

// Clock tells the time.
type Clock = func() time.Time

// Options says how to open a store. By default it is created if it is missing, and upgraded if it is older.
type Options = db.Options

// What else may happen to an older store.
const (
	// Refuse fails with ErrOlder.
	Refuse = db.Refuse
	// KeepFormat lets a backup be a way back to the older release. Only Backup and Logbook.Audit may be called.
	KeepFormat = db.KeepFormat
)

// Open opens a SQLite file or a postgres:// URL.
func Open(ctx context.Context, url string, options Options) (*Store, error) {
	engine, err := openEngine(ctx, url, options)
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	d := db.New(engine)
	s := &Store{
		Accounts: accounts.New(d), BulkLists: bulklists.New(d), Cases: casebook.New(d), DataSets: datasets.New(d), Exclusions: exclusions.New(d),
		Frontier: frontier.New(d), Keys: keys.New(d), Logbook: logbook.New(d), Owners: owners.New(d),
		Pages: pages.New(d), Policies: policies.New(d), Reports: reports.New(d),
		db: d, erasures: newErasures(),
	}
	if options.IfOlder == KeepFormat {
		return s, nil
	}
	if err := errors.Join(s.pauseIfBackup(ctx), s.finishUpgrade(ctx)); err != nil {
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
func (s *Store) Created() bool { return s.db.Engine.Opening().Created }

// UpgradedFrom is the format from which Open migrated the store, or 0.
func (s *Store) UpgradedFrom() int { return s.db.Engine.Opening().UpgradedFrom }

// Close waits for writes under way and closes the connections.
func (s *Store) Close() error {
	s.erasures.close()
	return s.db.Engine.Close()
}

// Now is the store's time, to the millisecond that it keeps.
func (s *Store) Now() time.Time { return s.db.Now() }

// Examine checks that the store can be written, and that a SQLite file is not damaged.
func (s *Store) Examine(ctx context.Context) error {
	if err := s.db.Engine.Examine(ctx); err != nil {
		return err
	}
	return s.db.Write(ctx, "trying a write", db.Urgent, func(c *db.Conn) error {
		// A real change, and a harmless one.
		c.Bump(reviewedCounter, 1)
		c.Bump(reviewedCounter, -1)
		return nil
	})
}
