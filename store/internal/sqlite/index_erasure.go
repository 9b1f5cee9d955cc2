package sqlite

import (
	"context"
	"fmt"

	sqlitelib "modernc.org/sqlite/lib"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// FTS5's optimize followed by VACUUM would erase as well. But each ends by
// flushing a whole copy of the index, and an opt-out's commit waits behind that
// for the disk. So the index is rewritten in short transactions.
const (
	pagesPerMerge             = 1024
	pagesPerMergeBesidePeople = 64
	// Past this many pages, the log is made to start over, which searches would otherwise prevent.
	longestIndexLog = 2048
)

// erase leaves no word of a deleted text in the index's files. It needs the upkeep lock.
func (x *index) erase(ctx context.Context) error {
	err := x.use(ctx, "erasing from the search index", (*indexFile).erase)
	// On a full disk, erasure matters more than search.
	if isUnusable(err) || hasCode(err, sqlitelib.SQLITE_FULL, sqlitelib.SQLITE_ERROR) {
		return x.discard()
	}
	return err
}

func (f *indexFile) erase() error {
	// This is long enough for a search to end. After that, the next attempt takes over.
	f.Exec(`PRAGMA busy_timeout = 1000`)
	// FTS5 silently keeps the words of a text that it cannot find in this table.
	if db.Value[string](f, `PRAGMA quick_check(words_docsize)`) != "ok" {
		return errDamaged
	}
	// Deletions go ahead of any texts that wait to be added.
	f.Exec(`BEGIN IMMEDIATE`)
	f.delete(db.Column[int64](f.store, `SELECT text_id FROM text_changes WHERE seq > $1 AND deleted`, f.position))
	f.saveProgress()
	f.Exec(`COMMIT`)
	if f.hasDeletions {
		f.mergeAll()
		f.zeroGaps()
		f.hasDeletions = false
		f.saveProgress()
	}
	if checkpoint(f.Conn, "TRUNCATE").busy {
		return fmt.Errorf("store: erasing from the file that ends in %s: %w", indexEnding, ErrLongReader)
	}
	return nil
}

// mergeAll writes the index anew without the deleted texts, while secure_delete overwrites the old one.
func (f *indexFile) mergeAll() {
	for more := true; more; {
		f.engine.compute(func() { more = f.mergeSome() })
		if checkpoint(f.Conn, "NOOP").pages > longestIndexLog {
			checkpoint(f.Conn, "RESTART")
		}
	}
}

// mergeSome reports whether there was anything to merge (sqlite.org/fts5.html, section 6.8).
func (f *indexFile) mergeSome() bool {
	pages := pagesPerMerge
	if f.engine.peopleAreAbout() {
		pages = pagesPerMergeBesidePeople
	}
	before := db.Value[int](f, `SELECT total_changes()`)
	f.Exec(`INSERT INTO words (words, rank) VALUES ('merge', $1)`, -pages)
	return db.Value[int](f, `SELECT total_changes()`)-before >= 2
}

// zeroGaps needs only one pass, since nothing else writes to the file meanwhile.
func (f *indexFile) zeroGaps() {
	file, err := layoutOf(f.Conn)
	f.Fail(err)
	for last := file.pages; last > 0 && f.Err == nil; last -= pagesPerGapScan {
		f.Exec(`BEGIN IMMEDIATE`)
		_, err = zeroGapsOf(f.Conn, file.possibleTreePages(last-pagesPerGapScan+1, last))
		f.Fail(err)
		f.Exec(`COMMIT`)
	}
}
