package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	driver "modernc.org/sqlite"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// On macOS a plain sync leaves the data in the drive's cache. Elsewhere these do nothing.
var realSyncs = []string{"fullfsync(1)", "checkpoint_fullfsync(1)"}

// dsn never creates the file, which would then be readable by all.
func dsn(path string, pragmas ...string) string {
	query := url.Values{"mode": {"rw"}, "_pragma": slices.Concat(pragmas, realSyncs)}
	return fileURL(path, query.Encode())
}

func fileURL(path, query string) string {
	slashed := filepath.ToSlash(path)
	if !strings.HasPrefix(slashed, "/") {
		slashed = "/" + slashed // a Windows drive
	}
	return (&url.URL{Scheme: "file", Path: slashed, RawQuery: query}).String()
}

// The driver sorts pragmas by name, and applies this after them. As one of them
// it would come before page_size, and fix the size of a new file's pages.
const withLog = "&_journal_mode=WAL"

// findFile creates the file if it may, and returns where it really lies.
func findFile(ctx context.Context, name string, mustExist bool) (path string, err error) {
	if !mustExist {
		if err := createPrivately(name); err != nil && !errors.Is(err, os.ErrExist) {
			return "", err
		}
	}
	path, err = realPath(name)
	if errors.Is(err, os.ErrNotExist) {
		return "", db.ErrNoStore
	}
	if err != nil {
		return "", err
	}
	isNew, err := isEmpty(ctx, path)
	if err == nil && mustExist && isNew {
		return "", db.ErrNoStore
	}
	return path, err
}

// prepareFile makes or migrates a store.
func prepareFile(ctx context.Context, path string, isNew bool, options db.Options) (upgradedFrom int, err error) {
	if isNew {
		return migrate(ctx, dsn(path, migrating...)+withLog, options)
	}
	if options.IfOlder == db.Upgrade && isRunByOlderRelease(ctx, path) {
		return 0, errors.New("a process of an older release is using the store, and would go on writing in its own format; stop it first")
	}
	upgradedFrom, err = migrate(ctx, dsn(path, migrating...), options)
	if err != nil {
		return 0, err
	}
	return upgradedFrom, adoptBackup(ctx, path)
}

// hasLog is true of every store in use. A backup is written without one, by any release.
func hasLog(c *db.Conn) bool { return db.Value[string](c, `PRAGMA journal_mode`) == "wal" }

// adoptBackup leaves word that the file was a backup before it gives it a log.
func adoptBackup(ctx context.Context, path string) error {
	file, err := connect(path)
	if err != nil {
		return err
	}
	defer file.Close()
	c := file.Conn(ctx, "taking a backup into use")
	if !hasLog(c) {
		c.Start(db.OpenedAsBackup, 1)
		c.Exec(`PRAGMA journal_mode = WAL`)
	}
	return c.Err
}

// realPath follows symbolic links as SQLite does, so that all side files lie together.
func realPath(name string) (string, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// createPrivately keeps a new file from other users. SQLite gives its side files the same mode.
func createPrivately(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

var errForeign = errors.New("this database is not a Doorstep store, and has been left as it is")

// isEmpty is false of a store, and an error for another program's database.
func isEmpty(ctx context.Context, path string) (empty bool, err error) {
	pool, err := sql.Open("sqlite", dsn(path, "busy_timeout(5000)"))
	if err != nil {
		return false, err
	}
	defer pool.Close()
	var ours, tables int
	err = pool.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE name IN ('goose_db_version', 'exclusions')),
		count(*) FILTER (WHERE name NOT IN ('goose_db_version', 'sqlite_sequence')) FROM sqlite_schema WHERE type = 'table'`).Scan(&ours, &tables)
	if err == nil && tables > 0 && ours < 2 {
		return false, errForeign
	}
	return tables == 0, err
}

var migrating = []string{"busy_timeout(5000)", "page_size(4096)", "secure_delete(1)", "synchronous(FULL)"}

// Two processes that start on a new file at once can both begin a migration.
// The loser's is rolled back, and it finds the work done when it tries again.
func migrate(ctx context.Context, address string, options db.Options) (upgradedFrom int, err error) {
	const mostAttempts = 10
	pool, err := sql.Open("sqlite", address+"&_txlock=immediate")
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	for attempt := 1; ; attempt++ {
		upgradedFrom, err = db.Migration{Pool: pool, Dialect: Dialect, Kind: goose.DialectSQLite3}.Run(ctx, options)
		if err == nil || errors.Is(err, db.ErrNewer) || errors.Is(err, db.ErrOlder) || attempt == mostAttempts {
			return upgradedFrom, err
		}
		time.Sleep(time.Duration(attempt) * 10 * time.Millisecond)
	}
}

// hasCode reports whether SQLite failed with one of these primary result codes.
func hasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*driver.Error](err)
	return ok && slices.Contains(codes, failure.Code()&0xff)
}
