package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Why a store may not write to a journal.
var (
	ErrBehind    = errors.New("it has records that the store lacks")
	ErrUnrelated = errors.New("it belongs to another store")
	ErrElsewhere = errors.New("it belongs to another store, which is still there")
)

// labelTable is what a journal has and a store has not: whose it is, and the last entry of that store's queue that it has.
const labelTable = "_journal_label"

type label struct {
	store    string
	position int64
}

// labelOf is zero for a file that is no journal.
func labelOf(c *db.Conn) (l label) {
	if c.Exists(`SELECT 1 FROM main.sqlite_schema WHERE name = $1`, labelTable) {
		c.Get(db.Fields{&l.store, &l.position}, `SELECT store, position FROM main.`+labelTable)
	}
	return l
}

// isElsewhere is false once that store has gone, so that a store can be moved.
func (l label) isElsewhere(store string) bool {
	theirs, err := os.Stat(l.store)
	if err != nil {
		return false
	}
	ours, err := os.Stat(store)
	return err != nil || !os.SameFile(theirs, ours)
}

// requireHeir returns nil if a store may go on where a journal or a backup ends.
func requireHeir(path string, store, file History) error {
	comparison, err := store.Compare(file)
	owner := labelOf(file.c)
	switch {
	case err != nil:
		return err
	case owner.isElsewhere(path):
		return fmt.Errorf("%w at %s", ErrElsewhere, owner.store)
	case comparison.Continues():
		return file.c.Err
	case comparison.IsRelated():
		return ErrBehind
	}
	return ErrUnrelated
}

// RequireHeirOf compares the store with a journal or a backup. One that is missing has nothing that the store could lack.
// It also reports whether the file is a journal that was last written by a store in this place.
func (e *Engine) RequireHeirOf(ctx context.Context, path string) (isOwnJournal bool, err error) {
	file, err := OpenFile(ctx, path)
	if errors.Is(err, db.ErrNoStore) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	own, other := History{c: e.Read(ctx, "reading the store's history", db.Bulk), schema: "main"}, file.History(ctx)
	isOwnJournal = labelOf(other.c).store == e.path
	return isOwnJournal, requireHeir(e.path, own, other)
}

// writeJournal opens the file each time, so that it outlasts a folder that was mounted again.
func writeJournal(ctx context.Context, store, path string) (position int64, err error) {
	file, err := openJournal(ctx, store, path)
	if err == nil {
		position, err = copyQueued(file.Conn(ctx, "writing"), store)
		err = errors.Join(err, file.Close())
	}
	if IsDamage(err) {
		err = errors.Join(err, SetAside(path, time.Now())) // the next writing starts a new one
	}
	return position, err
}

func copyQueued(c *db.Conn, store string) (position int64, err error) {
	c.Exec(`CREATE TABLE IF NOT EXISTS ` + labelTable + ` (store TEXT, position INTEGER)`)
	attach(c, store)
	c.Exec(`BEGIN`)
	// This locks the journal before the store is read, so that no process puts back an earlier state.
	c.Exec(`DELETE FROM main.` + labelTable + ` WHERE FALSE`)
	if err := requireHeir(store, History{c, "source"}, History{c, "main"}); err != nil {
		return 0, err
	}
	queued, before := spanOfQueue(c, "source"), labelOf(c)
	switch {
	case before == label{store, queued.last}:
		return queued.last, c.Err
	case queued.has(before.position):
		copyRecords(c, queuedAfter(before.position))
	default:
		replaceRecords(c)
	}
	c.Exec(`REPLACE INTO main.`+labelTable+` (rowid, store, position) VALUES (1, $1, $2)`, store, queued.last)
	c.Exec(`COMMIT`)
	return queued.last, c.Err
}

func openJournal(ctx context.Context, store, path string) (*File, error) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), createLike(store, path)); err != nil {
		return nil, err
	}
	file, err := connect(path)
	if err != nil || db.FormatOf(file.Conn(ctx, "reading its format")) == db.NewestFormat() {
		return file, err
	}
	// A connection that has seen the file empty would look for its tables in the store.
	if err := file.Close(); err != nil {
		return nil, err
	}
	if _, err := migrate(ctx, dsn(path, migrating...), db.Options{}); err != nil {
		return nil, err
	}
	return connect(path)
}
