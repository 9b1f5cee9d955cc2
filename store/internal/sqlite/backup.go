package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// PartialEnding is that of a backup that is being written, or whose writer was killed.
const PartialEnding = ".partial"

// Backup writes the live rows to a file, in place of any that is there. The search index stays out of it.
func (e *Engine) Backup(ctx context.Context, path string) error {
	// Under its own name only when whole, so that half a copy is never taken for one.
	partial, err := filepath.Abs(fmt.Sprint(path, ".", os.Getpid(), PartialEnding))
	if err != nil {
		return err
	}
	if err := createPrivately(partial); err != nil {
		return err
	}
	defer os.Remove(partial)
	store, err := connect(e.path)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.copyTo(ctx, partial); err != nil {
		return err
	}
	return moveIntoPlace(partial, path)
}

// copyTo fills an empty file. It leaves a disk its reserve, since the store may lie on the same one.
func (f *File) copyTo(ctx context.Context, path string) error {
	c := f.Conn(ctx, "writing a copy")
	size := db.Value[int64](c, `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`)
	disk := diskOf(path)
	if disk.Size > 0 && disk.Free-size < disk.Reserve() {
		return fmt.Errorf("the copy needs %d MiB on its disk, which has %d", (size+disk.Reserve())>>20, disk.Free>>20)
	}
	c.Exec(`VACUUM INTO $1`, path)
	if c.Err != nil {
		return c.Err
	}
	copied, err := connect(path)
	if err != nil {
		return err
	}
	defer copied.Close()
	// The journal is the original's alone.
	c = copied.Conn(ctx, "writing a copy")
	c.Exec(`BEGIN`)
	dropQueue(c)
	c.Exec(`DROP TABLE IF EXISTS ` + labelTable)
	c.Exec(`COMMIT`)
	return c.Err
}

// moveIntoPlace renames a file so that the new name survives a power cut.
func moveIntoPlace(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	_ = folder.Sync() // some systems cannot sync a folder, and need not
	return folder.Close()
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
