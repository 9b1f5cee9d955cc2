package sqlite

import (
	"context"
	"errors"
	"time"

	sqlitelib "modernc.org/sqlite/lib"

	"github.com/doorstep-bot/doorstep/internal/words"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	// Only an erasure can be waiting for one transaction of indexing, and long ones are cheaper.
	indexingTime = 500 * time.Millisecond
	textsPerRead = 16
)

func (x *index) Advance(ctx context.Context) (more bool, err error) {
	store := x.engine.Read(ctx, "reading the journal of texts", db.Prompt)
	last := lastEntry(store)
	if idle := x.idle.Load(); store.Err != nil || idle != nil && *idle == *x.standing(last) {
		return false, store.Err
	}
	position, more, err := x.advanceUnderLock(ctx)
	if err != nil {
		return false, err
	}
	if err := x.trimJournal(ctx, position); err != nil {
		return false, err
	}
	if !more {
		x.idle.Store(x.standing(last))
		return false, nil
	}
	return true, db.Sleep(ctx, 2*fileLockPoll) // so that another process's poll can find the lock free
}

func (x *index) advanceUnderLock(ctx context.Context) (position int64, more bool, err error) {
	if err := x.engine.upkeep.lock(ctx); err != nil {
		return 0, false, err
	}
	defer x.engine.upkeep.unlock()
	// A step is short, and a context that can be cancelled costs two goroutines for each statement.
	err = x.use(context.WithoutCancel(ctx), "indexing", func(f *indexFile) error {
		more = f.advance()
		position = f.position
		return nil
	})
	if isUnusable(err) {
		return 0, true, x.startAfresh(ctx)
	}
	return position, more, err
}

func (f *indexFile) advance() (more bool) {
	if f.filledThrough == f.lastToFill && f.position == lastEntry(f.store).seq {
		return false
	}
	f.Exec(`BEGIN IMMEDIATE`)
	more = true
	for started := time.Now(); more && f.Err == nil && time.Since(started) < indexingTime; {
		more = f.followJournal() || f.fill()
	}
	f.saveProgress()
	f.Exec(`COMMIT`)
	return more
}

type text struct {
	id          int64
	title, body string
}

func (t *text) fields() db.Fields { return db.Fields{&t.id, &t.title, &t.body} }

// followJournal applies the next few entries, and reports whether there were any.
func (f *indexFile) followJournal() bool {
	var added, deleted db.IDList
	var id int64
	var isDeletion bool
	f.store.Each(db.Fields{&f.position, &id, &isDeletion}, func() {
		if isDeletion {
			deleted = append(deleted, id)
		} else {
			added = append(added, id)
		}
	}, `SELECT seq, text_id, deleted FROM text_changes WHERE seq > $1 ORDER BY seq LIMIT $2`, f.position, textsPerRead)
	f.delete(deleted)
	// Texts are read as they are now. A later entry puts right any that changes again.
	f.add(db.List(f.store, (*text).fields, `SELECT id, title, body FROM texts WHERE id {ids $1} ORDER BY id`, added))
	return len(added)+len(deleted) > 0
}

// fill adds the next few texts that are older than the index, and reports whether there were any.
func (f *indexFile) fill() bool {
	texts := db.List(f.store, (*text).fields, `SELECT id, title, body FROM texts WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3`,
		f.filledThrough, f.lastToFill, textsPerRead)
	if len(texts) == 0 {
		f.filledThrough = f.lastToFill
		return false
	}
	f.add(texts)
	f.filledThrough = texts[len(texts)-1].id
	return true
}

func (f *indexFile) add(texts []text) {
	for _, t := range texts {
		title, body := words.Split(t.title), words.Split(t.body)
		f.Exec(`REPLACE INTO words (rowid, title, body, joined) VALUES ($1, $2, $3, $4)`, t.id, title.InOrder, body.InOrder, title.Joined+body.Joined)
	}
}

func (f *indexFile) delete(ids db.IDList) {
	for _, id := range ids {
		if f.Exec(`DELETE FROM words WHERE rowid = $1`, id) > 0 {
			f.hasDeletions = true
		}
	}
}

// erase leaves no word of a deleted text in the index's files. It needs the upkeep lock.
func (x *index) erase(ctx context.Context) error {
	err := x.use(ctx, "erasing from the search index", (*indexFile).erase)
	// Rewriting needs room for two more copies. Without it, erasure matters more than search.
	if isUnusable(err) || hasCode(err, sqlitelib.SQLITE_FULL) {
		return x.discard()
	}
	return err
}

func (f *indexFile) erase() error {
	// Deletions go ahead of any texts that wait to be added.
	f.Exec(`BEGIN IMMEDIATE`)
	f.delete(db.Column[int64](f.store, `SELECT text_id FROM text_changes WHERE seq > $1 AND deleted`, f.position))
	f.saveProgress()
	f.Exec(`COMMIT`)
	if f.hasDeletions {
		f.Exec(`INSERT INTO words (words) VALUES ('optimize')`)
		f.Exec(`VACUUM`)
		f.hasDeletions = false
		f.saveProgress()
	}
	if checkpoint(f.Conn, "TRUNCATE").busy {
		return errors.New("store: a long reader keeps the search index's log from being emptied")
	}
	return nil
}
