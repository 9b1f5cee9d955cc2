package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func openWriter(t *testing.T) *sqliteWriter {
	t.Helper()
	opened, err := openSQLite(t.Context(), filepath.Join(t.TempDir(), "store.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.close() }) // a test may have closed the log
	e, _ := opened.(*sqliteEngine)
	return e.writer
}

func TestOnlyCrawlStepsAndIndexingCommitWithoutASync(t *testing.T) {
	w := openWriter(t)
	const full = 2
	for _, level := range []urgency{batched, crowded, repeatable, urgent, batched, background} {
		var synced bool
		err := w.transact(t.Context(), level, func(c *conn) error {
			synced = value[int](c, `SELECT synchronous FROM pragma_synchronous`) == full
			return nil
		})
		if want := level != batched && level != repeatable; err != nil || synced != want {
			t.Errorf("level %d: synced %t, error %v", level, synced, err)
		}
	}
}

func TestCrawlStepIsConfirmedOnlyByASyncOfTheLog(t *testing.T) {
	w := openWriter(t)
	step := func(c *conn) error {
		c.bump(pageCounter, 1)
		return nil
	}
	if err := w.transact(t.Context(), batched, step); err != nil {
		t.Fatal(err)
	}
	if log, err := w.log.Stat(); err != nil || log.Size() == 0 {
		t.Fatalf("the file that is synced holds no commit: %v", err)
	}
	_ = w.log.Close()
	if err := w.transact(t.Context(), batched, step); !errors.Is(err, os.ErrClosed) {
		t.Errorf("with a log that cannot be synced: %v", err)
	}
}
