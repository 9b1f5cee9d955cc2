package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"os"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Backup writes the live rows to a new file. The search index stays out of it.
func (e *Engine) Backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, os.ErrExist)
	}
	// Under its own name only when whole, so that half a copy is never taken for one.
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	if err := createPrivately(partial); err != nil {
		return err
	}
	defer os.Remove(partial)
	pool, err := sql.Open("sqlite", dsn(e.path, "busy_timeout(5000)", "synchronous(FULL)"))
	if err != nil {
		return err
	}
	defer pool.Close()
	c := db.NewConn(ctx, "writing a backup", pool, Dialect, e.clock())
	c.Exec(`VACUUM INTO $1`, partial)
	if c.Err != nil {
		return c.Err
	}
	return os.Rename(partial, path)
}

// Snapshot starts a reading that sees no later commit. The caller rolls it back.
func (e *Engine) Snapshot(ctx context.Context) (*sql.Tx, error) {
	return e.bulk.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
}

// TablesToCopy lists the tables that make up a store on any engine.
func TablesToCopy(c *db.Conn) ([]string, error) {
	// A name that starts with an underscore is another tool's, such as Litestream's.
	tables := db.Column[string](c, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
		AND substr(name, 1, 1) <> '_' AND name NOT IN ('goose_db_version', 'text_changes') ORDER BY name`)
	return tables, c.Err
}
