package db_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/postgres"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

var urgencies = []db.Urgency{db.Urgent, db.OptOut, db.Background, db.CrawlStep}

// openEngine returns the engine under test, with an empty table of numbers.
func openEngine(t *testing.T) (engine db.Engine) {
	t.Helper()
	t.Parallel()
	address := testbed.StoreURL(t)
	var err error
	if testbed.OnPostgres() {
		engine, err = postgres.Open(t.Context(), address, db.Options{})
	} else {
		engine, err = sqlite.Open(t.Context(), address, db.Options{})
	}
	testbed.Must(t, err)
	t.Cleanup(func() { testbed.Must(t, engine.Close()) })
	testbed.Exec(t, address, `CREATE TABLE numbers (n BIGINT PRIMARY KEY)`)
	return engine
}

func insert(n int) func(*db.Conn) error {
	return func(c *db.Conn) error {
		c.Exec(`INSERT INTO numbers (n) VALUES ($1)`, n)
		return nil
	}
}

func numbersIn(t *testing.T, engine db.Engine) []int {
	t.Helper()
	c := engine.Read(t.Context(), "reading numbers", db.Prompt)
	numbers := db.Column[int](c, `SELECT n FROM numbers ORDER BY n`)
	testbed.Must(t, c.Err)
	return numbers
}

func TestAFailedTransactionNamesItsOperationAndLeavesNothing(t *testing.T) {
	engine := openEngine(t)
	for _, urgency := range urgencies {
		for _, fail := range []func(*db.Conn){
			func(c *db.Conn) { c.Exec(`DELETE FROM missing`) },
			func(c *db.Conn) { c.Exec(`DELETE FROM numbers WHERE n = 0 {unknown}`) },
			func(*db.Conn) { panic("a fault") },
		} {
			err := engine.Write(t.Context(), "counting sheep", urgency, func(c *db.Conn) error {
				c.Exec(`INSERT INTO numbers (n) VALUES (1)`)
				fail(c)
				return nil
			})
			testbed.Contains(t, fmt.Sprint(err), "store: counting sheep: ")
		}
	}
	testbed.Equal(t, "numbers", numbersIn(t, engine), nil)
}

func TestOneWritersFaultFailsNoOther(t *testing.T) {
	engine, refusal := openEngine(t), errors.New("no")
	var writers sync.WaitGroup
	var want []int
	for n := range 120 {
		var outcome error
		if n%5 == 0 {
			outcome = refusal
		} else {
			want = append(want, n)
		}
		writers.Go(func() {
			err := engine.Write(t.Context(), "inserting", urgencies[n%len(urgencies)], func(c *db.Conn) error {
				return errors.Join(insert(n)(c), outcome)
			})
			testbed.Equal(t, fmt.Sprint("refused ", n), errors.Is(err, refusal), outcome != nil)
		})
	}
	writers.Wait()
	testbed.Equal(t, "numbers", numbersIn(t, engine), want)
}

func TestAWriteWhoseClientHasLeftIsNotMade(t *testing.T) {
	engine := openEngine(t)
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	for n, urgency := range urgencies {
		testbed.Equal(t, "cancelled", errors.Is(engine.Write(ctx, "inserting", urgency, insert(n)), context.Canceled), true)
	}
	testbed.Equal(t, "numbers", numbersIn(t, engine), nil)
}

func TestAnOptOutGetsInBetweenTheItemsOfASlowBatch(t *testing.T) {
	engine, optedOut := openEngine(t), make(chan error, 1)
	batch := db.Batch[int]{Op: "working slowly", Items: []int{1, 2, 3, 4, 5, 6}, Stride: 1}
	batch.Do = func(c *db.Conn, items []int) (int, error) {
		time.Sleep(20 * time.Millisecond) // longer than a slice
		return c.Exec(`INSERT INTO numbers (n) VALUES ($1)`, items[0]), nil
	}
	var seen []int
	batch.Progress = func(int) {
		if seen == nil {
			optedOut <- engine.Write(t.Context(), "opting out", db.OptOut, insert(100))
			seen = numbersIn(t, engine)
		}
	}
	total, err := batch.Run(t.Context(), db.New(engine))
	testbed.Must(t, errors.Join(err, <-optedOut))
	testbed.Equal(t, "numbers after the first slice", seen, []int{1, 100})
	testbed.Equal(t, "items done", total, 6)
}

func TestTheGateAndTheFormDoNotQueueBehindLongReads(t *testing.T) {
	engine := openEngine(t)
	testbed.Must(t, engine.Write(t.Context(), "inserting", db.Urgent, insert(1)))
	reading, release := make(chan struct{}, 1000), make(chan struct{})
	var readers sync.WaitGroup
	for range cap(reading) {
		readers.Go(func() {
			engine.Read(t.Context(), "searching", db.Bulk).Each(db.Fields{new(int)}, func() {
				reading <- struct{}{}
				<-release
			}, `SELECT 1`)
		})
	}
	for range 3 {
		<-reading
	}
	testbed.Must(t, engine.Write(t.Context(), "opting out", db.OptOut, insert(2)))
	testbed.Equal(t, "numbers", numbersIn(t, engine), []int{1, 2})
	close(release)
	readers.Wait()
}
