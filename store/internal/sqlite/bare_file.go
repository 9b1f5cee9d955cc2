package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	sqlitelib "modernc.org/sqlite/lib"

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
	if hasCode(err, sqlitelib.SQLITE_CANTOPEN) {
		return nil, errors.New("it is no file that this user may read")
	}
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

// Kind is what a file has been used as.
type Kind int

// The kinds.
const (
	Store Kind = iota
	Backup
	Journal
)

// Kind also reports whether the file is the journal of a store in another place than this.
func (f *File) Kind(ctx context.Context, place string) (kind Kind, isElsewhere bool, err error) {
	c := f.Conn(ctx, "reading its kind")
	owner := labelOf(c)
	switch {
	case owner != label{}:
		kind = Journal
	case !hasLog(c):
		kind = Backup
	}
	return kind, owner.isElsewhere(place), c.Err
}

var errDamagedRecords = errors.New("its records are damaged")

// IsDamage tells a file that cannot be read from one that is only out of reach.
func IsDamage(err error) bool {
	return errors.Is(err, errDamagedRecords) || errors.Is(err, errForeign) || hasCode(err, sqlitelib.SQLITE_CORRUPT, sqlitelib.SQLITE_NOTADB)
}

func (f *File) checkRecords(ctx context.Context) error {
	c := f.Conn(ctx, "looking for damage")
	for _, table := range slices.Concat(recordTables, []recordTable{messages, siteSettings}) {
		isSound := c.Exists(`SELECT 1 FROM sqlite_schema WHERE name = $1`, table.name) &&
			db.Value[string](c, `PRAGMA quick_check(`+table.name+`)`) == "ok"
		if c.Err == nil && !isSound {
			return fmt.Errorf("%w, in the table %s", errDamagedRecords, table.name)
		}
	}
	return c.Err
}

// attach makes another file's tables those of the schema "source".
func attach(c *db.Conn, path string) {
	c.Exec(`ATTACH DATABASE $1 AS source`, fileURL(path, "mode=ro"))
}
