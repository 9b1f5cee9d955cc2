package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	driver "modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// indexFormat changes with the schema below, or with how words are split.
const indexFormat = 1

// The words come folded and spaced, so the tokenizer only has to split them.
// The body comes first, since words in any other column take two bytes more. pgsz fills a page of the file.
const indexSchema = `
	CREATE VIRTUAL TABLE words USING fts5(body, title, joined, content = '', contentless_delete = 1, tokenize = 'ascii');
	INSERT INTO words (words, rank) VALUES ('hashsize', 8388608), ('automerge', 32), ('crisismerge', 128), ('pgsz', 16320);
	CREATE TABLE progress (position, filled_through, last_to_fill, seen_seq, seen_mark, has_deletions)`

// The reasons for which an index cannot be used.
var (
	errNoIndex = errors.New("there is no search index that follows this store")
	errDamaged = errors.New("the search index is damaged")
)

func isUnusable(err error) bool { return errors.Is(err, errNoIndex) || errors.Is(err, errDamaged) }

// indexFile is the open index, with a Conn on the store to read from.
type indexFile struct {
	*db.Conn
	store  *db.Conn
	engine *Engine

	progress
	// seen is the store's latest state that the index may reflect. A store that
	// lacks this entry is another one, or has been restored from a backup.
	seen entry
	// hasDeletions is true while deleted words may be left in the file.
	hasDeletions bool
}

func (f *indexFile) fields() db.Fields {
	return db.Fields{&f.position, &f.filledThrough, &f.lastToFill, &f.seen.seq, &f.seen.mark, &f.hasDeletions}
}

func (f *indexFile) saveProgress() {
	f.seen = lastEntry(f.store)
	f.Fail(f.store.Err)
	f.Exec(`REPLACE INTO progress (rowid, position, filled_through, last_to_fill, seen_seq, seen_mark, has_deletions) VALUES (1, $1, $2, $3, $4, $5, $6)`,
		f.position, f.filledThrough, f.lastToFill, f.seen.seq, f.seen.mark, f.hasDeletions)
}

// connect keeps the file open for one piece of work only, so that any process may throw it away.
func (x *index) connect(ctx context.Context, op db.Operation, options string, work func(*indexFile) error) error {
	address := dsn(x.path, "busy_timeout(30000)", "synchronous(FULL)", "secure_delete(1)", "page_size(16384)", "wal_autocheckpoint(128)")
	pool, err := sql.Open("sqlite", address+options)
	if err != nil {
		return op.Wrap(err)
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return asDamage(op.Wrap(err))
	}
	defer conn.Close()
	run := &prepared{prepare: conn.PrepareContext}
	defer run.close()
	f := &indexFile{
		Conn:   db.NewConn(ctx, op, run, Dialect, x.engine.clock()),
		store:  x.engine.Read(ctx, op, db.Bulk),
		engine: x.engine,
	}
	x.engine.compute(func() { err = work(f) })
	switch {
	case f.store.Err != nil:
		return f.store.Err
	case f.Err != nil:
		return asDamage(f.Err)
	}
	return err
}

func asDamage(err error) error {
	if hasCode(err, sqlitelib.SQLITE_CORRUPT, sqlitelib.SQLITE_NOTADB) {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}

// use runs work on the index, unless that is missing or follows another store.
func (x *index) use(ctx context.Context, op db.Operation, work func(*indexFile) error) error {
	if _, err := os.Stat(x.path); errors.Is(err, os.ErrNotExist) {
		return errNoIndex
	}
	return x.connect(ctx, op, "", func(f *indexFile) error {
		if f.followsStore() && f.answers() {
			return work(f)
		}
		if ctx.Err() == nil && isNonsense(f.Err) {
			f.Err = fmt.Errorf("%w: %w", errDamaged, f.Err)
		}
		return errNoIndex
	})
}

// answers makes FTS5 read its own settings.
func (f *indexFile) answers() bool {
	f.Exists(`SELECT 1 FROM words WHERE words MATCH 'anyword'`)
	return f.Err == nil
}

// isNonsense is true where a fixed statement of ours failed on what the file holds, and not on the disk or a lock.
func isNonsense(err error) bool {
	_, fromSQLite := errors.AsType[*driver.Error](err)
	return err != nil && (!fromSQLite || hasCode(err, sqlitelib.SQLITE_ERROR))
}

func (f *indexFile) followsStore() bool {
	hasSchema := db.Value[bool](f, `SELECT user_version = $1 AND (SELECT count(*) FROM sqlite_schema WHERE name IN ('words', 'progress')) = 2
		FROM pragma_user_version`, indexFormat)
	if !hasSchema {
		return false
	}
	// The journal is trimmed as the index advances, so a reader that is overtaken looks again.
	for last := (entry{}); ; last = f.seen {
		position := f.position
		f.Get(f.fields(), `SELECT position, filled_through, last_to_fill, seen_seq, seen_mark, has_deletions FROM progress`)
		if f.seen == last && f.position == position {
			return false
		}
		if f.store.Exists(`SELECT 1 FROM text_changes WHERE seq = $1 AND mark = $2 AND (SELECT min(seq) FROM text_changes) <= $3`,
			f.seen.seq, f.seen.mark, f.position) {
			return true
		}
	}
}

// discard needs the upkeep lock.
func (x *index) discard() error {
	for _, file := range filesOf(x.path) {
		if err := os.Remove(file); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("store: discarding the search index: %w", err)
		}
	}
	return nil
}

// startAfresh needs the upkeep lock.
func (x *index) startAfresh(ctx context.Context) error {
	const op db.Operation = "creating the search index"
	if err := x.discard(); err != nil {
		return err
	}
	if err := createLike(x.engine.path, x.path); err != nil {
		return op.Wrap(err)
	}
	return x.connect(ctx, op, withLog, func(f *indexFile) error {
		f.Exec(`BEGIN IMMEDIATE`)
		f.Exec(indexSchema)
		f.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, indexFormat))
		f.position = lastEntry(f.store).seq
		f.lastToFill = db.Value[int64](f.store, `SELECT coalesce(max(id), 0) FROM texts`)
		f.saveProgress()
		f.Exec(`COMMIT`)
		return nil
	})
}
