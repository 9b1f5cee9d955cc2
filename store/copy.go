package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/postgres"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

// CopyTo copies every table of a SQLite store into an unused PostgreSQL one, in
// one transaction, and reports each table's rows. The search index is rebuilt
// by the next process that runs.
func (s *Store) CopyTo(ctx context.Context, target *Store, report func(table string, rows int64)) error {
	source, fromSQLite := s.engine.(*sqlite.Engine)
	destination, toPostgres := target.engine.(*postgres.Engine)
	if !fromSQLite || !toPostgres {
		return errors.New("a store is copied from a SQLite file to a postgres:// address")
	}
	snapshot, err := source.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only reads
	c := s.wrap(db.NewConn(ctx, "copying the store", snapshot, sqlite.Dialect, s.Now()))
	copiedChanges := c.counter(changeCounter)
	// A name that starts with an underscore is another tool's, such as Litestream's.
	tables := db.Column[string](c, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
		AND substr(name, 1, 1) <> '_' AND name NOT IN ('goose_db_version', 'text_changes') ORDER BY name`)
	if c.Err != nil {
		return c.Err
	}
	// An opt-out that arrived meanwhile would be lost in the move.
	confirm := func() error {
		last, err := s.LastChange(ctx)
		if err == nil && last != copiedChanges {
			return errors.New("exclusions changed during the copy; stop every doorstep on the SQLite store and copy again")
		}
		return err
	}
	return destination.CopyFrom(ctx, postgres.Source{Snapshot: snapshot, Tables: tables, Report: report, Confirm: confirm})
}
