package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver
)

var sqliteDialect = &dialect{
	name: "sqlite",
	macros: map[string]string{
		"id": "INTEGER PRIMARY KEY", "key": "TEXT", "blob": "BLOB", "clustered": "WITHOUT ROWID",
		"texts": "IN (SELECT value FROM json_each($N))", "ids": "IN (SELECT value FROM json_each($N))",
		"each_text": "(SELECT value FROM json_each($N))",
		"greatest":  "max", "least": "min", "lock": "", "skip_locked": "",
	},
	placeholder: func(int) string { return "?" },
	texts:       func(list textList) any { return jsonArray(list) },
	ids:         func(list idList) any { return jsonArray(list) },
	search: searchSQL{
		index: `INSERT INTO text_index (rowid, title, body) SELECT id, title, body FROM indexed_texts WHERE id {ids $1}`,
		// With secure-delete on, FTS5 takes a frequent word's long position list for a
		// deletion and searches every segment for it: a quarter of the work of indexing.
		adding:  `INSERT INTO text_index (text_index, rank) VALUES ('secure-delete', 1 - $1)`,
		unindex: `INSERT INTO text_index (text_index, rowid, title, body) SELECT 'delete', id, title, body FROM indexed_texts WHERE id {ids $1}`,
		rank:    `SELECT rowid FROM text_index WHERE text_index MATCH $1 ORDER BY rank LIMIT $2 OFFSET $3`,
		snippet: `SELECT snippet(text_index, 1, '', '', '…', 30) FROM text_index WHERE text_index MATCH $1 AND rowid = $2`,
	},
}

func jsonArray[T string | int64](list []T) string {
	if len(list) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(list) // cannot fail for these types
	return string(text)
}

// sqliteEngine has one writing connection and a pool of readers.
type sqliteEngine struct {
	path    string
	clock   Clock
	readers *sql.DB
	reads   *prepared
	writer  *sqliteWriter
}

func sqliteDSN(path string, pragmas ...string) string {
	slashed := filepath.ToSlash(path)
	if !strings.HasPrefix(slashed, "/") {
		slashed = "/" + slashed // a Windows drive
	}
	return (&url.URL{Scheme: "file", Path: slashed, RawQuery: url.Values{"_pragma": pragmas}.Encode()}).String()
}

func openSQLite(ctx context.Context, name string, clock Clock) (engine, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if err := createPrivately(path); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	if err := migrateSQLite(ctx, path); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	e := &sqliteEngine{path: path, clock: clock}
	if clock == nil {
		e.clock = time.Now
	}
	if e.readers, err = sql.Open("sqlite", sqliteDSN(path, "busy_timeout(5000)", "query_only(1)")); err != nil {
		return nil, err
	}
	size := max(8, runtime.GOMAXPROCS(0))
	e.readers.SetMaxOpenConns(size)
	e.readers.SetMaxIdleConns(size)
	e.reads = &prepared{prepare: e.readers.PrepareContext}
	if e.writer, err = openSQLiteWriter(ctx, path, e); err != nil {
		return nil, errors.Join(err, e.readers.Close())
	}
	return e, nil
}

// createPrivately keeps a new store, which will hold cases and password hashes,
// from other users. SQLite gives its side files the same mode.
func createPrivately(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// Two processes that start on a new file at once can both begin a migration.
// The loser's is rolled back, and it finds the work done when it tries again.
func migrateSQLite(ctx context.Context, path string) error {
	db, err := sql.Open("sqlite", sqliteDSN(path, "busy_timeout(5000)", "page_size(8192)", "journal_mode(WAL)", "synchronous(FULL)")+"&_txlock=immediate")
	if err != nil {
		return err
	}
	defer db.Close()
	for attempt := 1; ; attempt++ {
		err := migrate(ctx, db, sqliteDialect, goose.DialectSQLite3)
		if err == nil || errors.Is(err, ErrNewer) || attempt == 10 {
			return err
		}
		time.Sleep(time.Duration(attempt) * 10 * time.Millisecond)
	}
}

func (e *sqliteEngine) now() time.Time    { return e.clock() }
func (e *sqliteEngine) dialect() *dialect { return sqliteDialect }

// Statements here are short, and a context that can be cancelled costs two
// goroutines for each.
func (e *sqliteEngine) reader(ctx context.Context) *conn {
	c := newConn(context.WithoutCancel(ctx), e.reads, e)
	c.fail(ctx.Err())
	return c
}

func (e *sqliteEngine) transact(ctx context.Context, level urgency, work func(*conn) error) error {
	return e.writer.transact(ctx, level, work)
}

func (e *sqliteEngine) scrub(ctx context.Context) error { return e.writer.emptyLog(ctx) }

func (e *sqliteEngine) close() error { return errors.Join(e.readers.Close(), e.writer.close()) }
