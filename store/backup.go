package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

// ErrNotSQLite means that something only SQLite needs was asked of PostgreSQL.
var ErrNotSQLite = errors.New("the store is not a SQLite file; use PostgreSQL's own tools, such as pg_dump")

// Backup writes a consistent copy of a live SQLite store to a new file.
func (s *Store) Backup(ctx context.Context, path string) error {
	source, isSQLite := s.engine.(*sqlite.Engine)
	if !isSQLite {
		return ErrNotSQLite
	}
	return source.Backup(ctx, path)
}
