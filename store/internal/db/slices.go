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

// Job is background work on a list of items.
type Job[Item any] struct {
	Op    Operation
	Items []Item
	// Stride is how many items Do gets at once. The clock is read between strides.
	Stride int
	// Do returns a count of its own choosing.
	Do func(c *Conn, items []Item) int
	// Progress, if set, is told how many more items have been committed.
	Progress func(items int)
}

// Run does the job in slices, and adds up the counts of those that were committed.
func (j Job[Item]) Run(ctx context.Context, engine Engine) (total int, err error) {
	for left := j.Items; len(left) > 0; {
		var done, count int
		err := engine.Write(ctx, j.Op, Background, func(c *Conn) error {
			done, count = j.slice(c, left)
			return nil
		})
		if err != nil {
			return total, err
		}
		total += count
		left = left[done:]
		if j.Progress != nil {
			j.Progress(done)
		}
	}
	return total, nil
}

func (j Job[Item]) slice(c *Conn, items []Item) (done, count int) {
	for {
		end := min(done+j.Stride, len(items))
		count += j.Do(c, items[done:end])
		done = end
		if done == len(items) || c.TimeIsUp() {
			return done, count
		}
	}
}

// Repeat runs a statement in slices until it changes no row. It must change only a few at once.
func Repeat(ctx context.Context, engine Engine, op Operation, statement string, args ...any) error {
	for more := true; more; {
		err := engine.Write(ctx, op, Background, func(c *Conn) error {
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
