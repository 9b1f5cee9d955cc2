package sqlite_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

const lockPatience = time.Second

func openEngine(t *testing.T) (engine *sqlite.Engine, path string) {
	t.Helper()
	t.Parallel()
	path = filepath.Join(t.TempDir(), "doorstep.db")
	engine, err := sqlite.Open(t.Context(), path, db.Options{LockPatience: lockPatience})
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, engine.Close()) })
	return engine, path
}

func TestEveryWriteIsFlushedToTheDisk(t *testing.T) {
	engine, _ := openEngine(t)
	const full, on = 2, 1
	for _, urgency := range []db.Urgency{db.Urgent, db.OptOut, db.Background, db.CrawlStep} {
		testbed.Must(t, engine.Write(t.Context(), "reading settings", urgency, func(c *db.Conn) error {
			for pragma, want := range map[string]int{"synchronous": full, "fullfsync": on, "checkpoint_fullfsync": on, "secure_delete": on} {
				testbed.Equal(t, pragma, db.Value[int](c, `PRAGMA `+pragma), want)
			}
			return nil
		}))
	}
}

func TestTheIndexHasThePageSizeThatIsAskedFor(t *testing.T) {
	engine, path := openEngine(t)
	_, err := engine.Index().Advance(t.Context())
	testbed.Must(t, err)
	testbed.Equal(t, "page size", testbed.Count(t, path+"-search", `PRAGMA page_size`), 16384)
}

// Were each to wait its full time after the one before, the later ones would outlast the lock and be saved.
func TestWritesToALockedStoreGiveUpTogether(t *testing.T) {
	engine, path := openEngine(t)
	testbed.Exec(t, path, `CREATE TABLE numbers (n)`)
	unlock := testbed.Lock(t, path)
	results := make(chan error, 12)
	for n := range cap(results) {
		go func() {
			results <- engine.Write(t.Context(), "opting out", []db.Urgency{db.OptOut, db.Urgent}[n%2], func(c *db.Conn) error {
				c.Exec(`INSERT INTO numbers VALUES ($1)`, n)
				return nil
			})
		}()
	}
	errs := []error{<-results}
	time.AfterFunc(lockPatience/2, unlock)
	for len(errs) < cap(results) {
		errs = append(errs, <-results)
	}
	for _, err := range errs {
		testbed.Contains(t, fmt.Sprint(err), "opting out: the store is locked")
	}
	testbed.Exec(t, path, `INSERT INTO numbers VALUES (99)`) // waits for the lock to end
	testbed.Equal(t, "numbers", testbed.Count(t, path, `SELECT count(*) FROM numbers`), 1)
}

func TestAWriteIsDroppedIfItsClientLeavesWhileTheStoreIsLocked(t *testing.T) {
	engine, path := openEngine(t)
	unlock := testbed.Lock(t, path)
	ctx, hangUp := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer hangUp()
	var writers sync.WaitGroup
	for range 5 {
		writers.Go(func() {
			err := engine.Write(ctx, "opting out", db.OptOut, func(*db.Conn) error {
				t.Error("it was written")
				return nil
			})
			testbed.Contains(t, fmt.Sprint(err), "deadline exceeded")
		})
	}
	<-ctx.Done()
	unlock()
	writers.Wait()
}

func TestNoWriteHasToCopyTheLogThatALongReaderLeft(t *testing.T) {
	engine, path := openEngine(t)
	const megabytes = 48
	stopReading := testbed.StartReading(t, path)
	testbed.Exec(t, path, fmt.Sprint(`CREATE TABLE filler AS SELECT zeroblob(`, megabytes<<20, `)`))
	stopReading()
	testbed.Must(t, engine.Write(t.Context(), "opting out", db.OptOut, func(c *db.Conn) error {
		testbed.Equal(t, "pages after which this commit copies the log", db.Value[int](c, `PRAGMA wal_autocheckpoint`), 0)
		return nil
	}))
	testbed.Eventually(t, "the copying", func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > megabytes<<20
	})
}
