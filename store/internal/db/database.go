package db

import (
	"context"
	"iter"
	"time"
)

// RowsPerRead keeps each reading of a long list short.
const RowsPerRead = 1000

// Database is how the store's packages reach their engine.
type Database struct {
	Engine    Engine
	enforcers *enforcers
}

// New makes a Database. The subjects of a store share one, so that each closure reaches its enforcers.
func New(engine Engine) Database { return Database{Engine: engine, enforcers: &enforcers{}} }

// Now is the store's time, to the millisecond that it keeps.
func (d Database) Now() time.Time { return AsStored(d.Engine.Now()) }

// Read is for look-ups by key.
func (d Database) Read(ctx context.Context, op Operation) *Conn {
	return d.Engine.Read(ctx, op, Prompt)
}

// ReadInBulk is for anything that grows with the store.
func (d Database) ReadInBulk(ctx context.Context, op Operation) *Conn {
	return d.Engine.Read(ctx, op, Bulk)
}

// Write runs a transaction. It may run work more than once; only its last run is committed.
func (d Database) Write(ctx context.Context, op Operation, urgency Urgency, work func(*Conn) error) error {
	var closure Closure
	err := d.Engine.Write(ctx, op, urgency, func(c *Conn) error {
		if err := requireKnownFormat(c); err != nil {
			return err
		}
		c.Index, c.disk = d.Engine.Index(), d.Engine.Disk
		err := work(c)
		closure = c.closure
		return err
	})
	if err == nil {
		d.enforcers.tell(ctx, closure)
	}
	return err
}

// Exec runs one statement in a transaction of its own.
func (d Database) Exec(ctx context.Context, op Operation, urgency Urgency, query string, args ...any) error {
	return d.Write(ctx, op, urgency, func(c *Conn) error {
		c.Exec(query, args...)
		return nil
	})
}

// Paged walks a table in short reads, so that a slow consumer holds no snapshot open.
func Paged[Row any](next func(last Row) ([]Row, error)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var last Row
		for {
			rows, err := next(last)
			if err != nil {
				yield(last, err)
				return
			}
			if len(rows) == 0 {
				return
			}
			for _, last = range rows {
				if !yield(last, nil) {
					return
				}
			}
		}
	}
}
