package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// File is a store, a backup or a journal, opened on one connection and without an engine.
type File struct {
	Path string
	pool *sql.DB
}

// OpenFile returns ErrNoStore if the file is missing or empty. It changes nothing.
func OpenFile(ctx context.Context, name string) (*File, error) {
	path, err := realPath(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil, db.ErrNoStore
	}
	if err != nil {
		return nil, err
	}
	empty, err := isEmpty(ctx, path)
	if err != nil {
		return nil, err
	}
	if empty {
		return nil, db.ErrNoStore
	}
	return connect(path)
}

func connect(path string) (*File, error) {
	pool, err := sql.Open("sqlite", dsn(path, "busy_timeout(5000)", "synchronous(FULL)", "secure_delete(1)"))
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1) // a transaction and an attached database belong to their connection
	return &File{Path: path, pool: pool}, nil
}

// Close rolls back any transaction.
func (f *File) Close() error { return f.pool.Close() }

// Conn runs statements on the file.
func (f *File) Conn(ctx context.Context, op db.Operation) *db.Conn {
	return db.NewConn(ctx, op, f.pool, Dialect, time.Now())
}

// History is the file's own.
func (f *File) History(ctx context.Context) History {
	return History{c: f.Conn(ctx, "reading its history"), schema: "main"}
}

// IsBackup reports whether the file was written as a copy, and has not been used as a store since.
func (f *File) IsBackup(ctx context.Context) (bool, error) {
	c := f.Conn(ctx, "reading its kind")
	isBackup := !hasLog(c)
	return isBackup, c.Err
}

// CheckRecords brings the file to the newest format, and reads its records for damage.
func (f *File) CheckRecords(ctx context.Context) error {
	if _, err := migrate(ctx, dsn(f.Path, migrating...), db.Options{}); err != nil {
		return err
	}
	c := f.Conn(ctx, "looking for damage")
	for _, table := range slices.Concat(recordTables, []recordTable{messages, siteSettings}) {
		verdict := db.Value[string](c, `PRAGMA quick_check(`+table.name+`)`)
		if c.Err == nil && verdict != "ok" {
			return fmt.Errorf("its table %s is damaged", table.name)
		}
	}
	return c.Err
}

// attach makes another file's tables those of the schema "source".
func attach(c *db.Conn, path string) {
	c.Exec(`ATTACH DATABASE $1 AS source`, fileURL(path, "mode=ro"))
}
