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
	slashed := filepath.ToSlash(path)
	if !strings.HasPrefix(slashed, "/") {
		slashed = "/" + slashed // a Windows drive
	}
	query := url.Values{"mode": {"rw"}, "_pragma": slices.Concat(pragmas, realSyncs)}
	return (&url.URL{Scheme: "file", Path: slashed, RawQuery: query.Encode()}).String()
}

// The driver sorts pragmas by name, and applies this after them. As one of them
// it would come before page_size, and fix the size of a new file's pages.
const withLog = "&_journal_mode=WAL"

// prepareFile makes or migrates a store, and returns where it really lies.
func prepareFile(ctx context.Context, name string, options db.Options) (path string, opening db.Opening, err error) {
	// Syncing a file's times as well can double the cost of a commit.
	_, _ = driver.Fdatasync(true) // where it is not available, fsync is right

	if !options.MustExist {
		if err := createPrivately(name); err != nil && !errors.Is(err, os.ErrExist) {
			return "", opening, err
		}
	}
	path, err = realPath(name)
	if errors.Is(err, os.ErrNotExist) {
		return "", opening, db.ErrNoStore
	}
	if err != nil {
		return "", opening, err
	}
	opening.Created, err = isEmpty(ctx, path)
	if err != nil {
		return "", opening, err
	}
	if options.MustExist && opening.Created {
		return "", opening, db.ErrNoStore
	}
	opening.UpgradedFrom, err = migrate(ctx, path, options)
	return path, opening, err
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

// Two processes that start on a new file at once can both begin a migration.
// The loser's is rolled back, and it finds the work done when it tries again.
func migrate(ctx context.Context, path string, options db.Options) (upgradedFrom int, err error) {
	const mostAttempts = 10
	address := dsn(path, "busy_timeout(5000)", "page_size(4096)", "secure_delete(1)", "synchronous(FULL)")
	pool, err := sql.Open("sqlite", address+withLog+"&_txlock=immediate")
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	for attempt := 1; ; attempt++ {
		upgradedFrom, err = db.Migration{Pool: pool, Dialect: Dialect, Kind: goose.DialectSQLite3}.Run(ctx, options)
		if err == nil || errors.Is(err, db.ErrNewer) || attempt == mostAttempts {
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

// The files beside a store are named by these endings.
const (
	indexEnding  = "-search"
	upkeepEnding = "-upkeep"
	bellEnding   = "-waiting"
)

// createBeside gives a side file the store's mode and owner, as SQLite does with
// its own. Otherwise one command run as root would lock the service out of it.
func createBeside(store, ending string) error {
	info, err := os.Stat(store)
	if err != nil {
		return err
	}
	path := store + ending
	err = createPrivately(path)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// Only root may give a file away, and some file systems have no modes. It works for its maker all the same.
	_ = os.Chmod(path, info.Mode().Perm())
	_ = copyOwner(path, info)
	return nil
}
