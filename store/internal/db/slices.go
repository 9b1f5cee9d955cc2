package db

import (
	"context"
	"time"
)

// A slice is one background transaction. It ends at its longest, or at its
// shortest if people are writing, so that a flood of people cannot starve it.
const (
	shortestSlice = time.Millisecond
	longestSlice  = 15 * time.Millisecond
)

// TimeIsUp reports whether a background transaction should take no more work.
func (c *Conn) TimeIsUp() bool {
	spent := time.Since(c.started)
	switch {
	case c.Err != nil, spent > longestSlice:
		return true
	case spent < shortestSlice, c.PeopleAreAbout == nil:
		return false
	}
	return c.PeopleAreAbout()
}

// Batch is background work on a list of items.
type Batch[Item any] struct {
	Op    Operation
	Items []Item
	// Stride is how many items Do gets at once. The clock is read between strides.
	Stride int
	// Do returns a count of its own choosing.
	Do func(c *Conn, items []Item) (int, error)
	// Progress, if set, is told how many more items have been committed.
	Progress func(items int)
}

// Run does the work in slices, and adds up the counts of those that were committed.
func (b Batch[Item]) Run(ctx context.Context, d Database) (total int, err error) {
	for left := b.Items; len(left) > 0; {
		var done, count int
		err := d.Write(ctx, b.Op, Background, func(c *Conn) (err error) {
			done, count, err = b.slice(c, left)
			return err
		})
		if err != nil {
			return total, err
		}
		total += count
		left = left[done:]
		if b.Progress != nil {
			b.Progress(done)
		}
	}
	return total, nil
}

func (b Batch[Item]) slice(c *Conn, items []Item) (done, count int, err error) {
	for {
		end := min(done+b.Stride, len(items))
		more, err := b.Do(c, items[done:end])
		done, count = end, count+more
		if err != nil || done == len(items) || c.TimeIsUp() {
			return done, count, err
		}
	}
}

// ForEach works through items one by one, in slices.
func ForEach[Item any](ctx context.Context, d Database, op Operation, items []Item, work func(*Conn, Item) error) error {
	batch := Batch[Item]{Op: op, Items: items, Stride: 1}
	batch.Do = func(c *Conn, one []Item) (int, error) { return 0, work(c, one[0]) }
	_, err := batch.Run(ctx, d)
	return err
}

// Repeat runs a statement in slices until it changes no row. It must change only a few at once.
func (d Database) Repeat(ctx context.Context, op Operation, statement string, args ...any) error {
	for more := true; more; {
		err := d.Write(ctx, op, Background, func(c *Conn) error {
			for {
				more = c.Exec(statement, args...) > 0
				if !more || c.TimeIsUp() {
					return nil
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Expiry is a statement that deletes a few rows from before a time, which it takes as $1.
type Expiry struct {
	Statement string
	Before    time.Time
}

// ExpiredLog is for a table whose IDs grow with time, so that its oldest rows are found without an index.
func ExpiredLog(table string, before time.Time) Expiry {
	return Expiry{`DELETE FROM ` + table + ` WHERE at < $1 AND id IN (SELECT id FROM ` + table + ` ORDER BY id LIMIT 100)`, before}
}

// ExpiredRows tests the condition twice, in case a row has changed before it is locked.
func ExpiredRows(table, key, condition string, before time.Time) Expiry {
	some := `SELECT ` + key + ` FROM ` + table + ` WHERE ` + condition + ` LIMIT 100`
	return Expiry{`DELETE FROM ` + table + ` WHERE (` + key + `) IN (` + some + `) AND ` + condition, before}
}
