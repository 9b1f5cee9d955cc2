package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/postgres"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// ErrNotSQLite means that something only SQLite needs was asked of PostgreSQL.
var ErrNotSQLite = errors.New("the store is not a SQLite file; use PostgreSQL's own tools, such as pg_dump")

// PartialEnding is that of a backup that is not whole yet.
const PartialEnding = sqlite.PartialEnding

// Backup writes a consistent copy of a live SQLite store, in place of any file that is there.
func (s *Store) Backup(ctx context.Context, path string) error {
	source, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return ErrNotSQLite
	}
	return source.Backup(ctx, path)
}

// WhyPausedAsBackup is for operators.
const WhyPausedAsBackup = "crawling is paused, because this store comes from a backup and may lack opt-outs, takedowns and revocations made since"

// pauseIfBackup is for a backup that someone has put in the store's place by hand.
func (s *Store) pauseIfBackup(ctx context.Context) error {
	isBackup, err := s.db.Progress(ctx, db.OpenedAsBackup)
	if err != nil || isBackup == 0 {
		return err
	}
	return s.db.Write(ctx, "pausing a backup", db.Urgent, func(c *db.Conn) error {
		policies.PauseAsBackup(c)
		accounts.EndAllSessions(c)
		c.Drop(db.OpenedAsBackup)
		return nil
	})
}

// CopyTo copies every table of a SQLite store into an unused PostgreSQL one, in
// one transaction, and reports each table's rows. The search index is rebuilt
// by the next process that runs.
func (s *Store) CopyTo(ctx context.Context, target *Store, report func(table string, rows int64)) error {
	source, fromSQLite := s.db.Engine.(*sqlite.Engine)
	destination, toPostgres := target.db.Engine.(*postgres.Engine)
	if !fromSQLite || !toPostgres {
		return errors.New("a store is copied from a SQLite file to a postgres:// address")
	}
	before, err := s.Exclusions.LastChange(ctx)
	if err != nil {
		return err
	}
	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only reads
	tables, err := sqlite.TablesToCopy(db.NewConn(ctx, "copying the store", snapshot, sqlite.Dialect, s.Now()))
	if err != nil {
		return err
	}
	// An opt-out that arrived meanwhile would be lost in the move.
	confirm := func() error {
		last, err := s.Exclusions.LastChange(ctx)
		if err == nil && last != before {
			return errors.New("exclusions changed during the copy; stop every doorstep on the SQLite store and copy again")
		}
		return err
	}
	return destination.CopyFrom(ctx, postgres.Source{Snapshot: snapshot, Tables: tables, Report: report, Confirm: confirm})
}
