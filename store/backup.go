package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
)

// ErrNotSQLite means that something only SQLite needs was asked of PostgreSQL.
var ErrNotSQLite = errors.New("the store is not a SQLite file; use PostgreSQL's own tools, such as pg_dump")

// Backup writes a consistent copy of a live SQLite store to a new file.
func (s *Store) Backup(ctx context.Context, path string) error {
	source, ok := s.engine.(*sqliteEngine)
	if !ok {
		return ErrNotSQLite
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, os.ErrExist)
	}
	// Under its own name only when whole, so that half a copy is never taken for one.
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	if err := createPrivately(partial); err != nil {
		return err
	}
	defer os.Remove(partial)
	db, err := sql.Open("sqlite", sqliteDSN(source.path, "busy_timeout(5000)", "synchronous(FULL)"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO $1`, partial); err != nil {
		return fmt.Errorf("store: %w", err)
	}
	return os.Rename(partial, path)
}
