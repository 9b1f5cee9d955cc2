package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

// ErrNotSQLite means that something only SQLite needs was asked of PostgreSQL.
var ErrNotSQLite = errors.New("the store is not a SQLite file; use PostgreSQL's own tools, such as pg_dump")

// OpenForBackup leaves an older store in its format, so that the backup is a way
// back to the older release. Only Backup and Audit may be called.
func OpenForBackup(ctx context.Context, url string) (*Store, error) {
	return open(ctx, url, db.Options{MustExist: true, KeepFormat: true})
}

// Backup writes a consistent copy of a live SQLite store to a new file.
func (s *Store) Backup(ctx context.Context, path string) error {
	source, isSQLite := s.engine.(*sqlite.Engine)
	if !isSQLite {
		return ErrNotSQLite
	}
	return source.Backup(ctx, path)
}
