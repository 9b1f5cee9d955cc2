package db

import "context"

// Counter names a number that the store keeps. Each package declares its own.
type Counter string

// Bump adds to a counter and returns its new value. The row stays locked until
// the commit, so numbers taken from it become visible in order.
func (c *Conn) Bump(name Counter, by int) int64 {
	return Value[int64](c, `UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value`, name, by)
}

// Counter reads a counter without locking it.
func (c *Conn) Counter(name Counter) int64 {
	return Value[int64](c, `SELECT value FROM counters WHERE name = $1`, name)
}

// Raise moves a counter forward to a value, and never back.
func (c *Conn) Raise(name Counter, to int64) {
	c.Exec(`UPDATE counters SET value = $2 WHERE name = $1 AND value < $2`, name, to)
}

// Set moves a counter either way.
func (c *Conn) Set(name Counter, to int64) {
	c.Exec(`UPDATE counters SET value = $2 WHERE name = $1`, name, to)
}

// OpenedAsBackup is 1 from the first opening of a backup as a store, until that has been paused. Otherwise it is absent.
const OpenedAsBackup Counter = "opened_as_backup"

// Start adds a counter that is usually absent, unless it is there.
func (c *Conn) Start(name Counter, value int64) {
	c.Exec(`INSERT INTO counters (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, value)
}

// Drop takes away a counter that is usually absent.
func (c *Conn) Drop(name Counter) { c.Exec(`DELETE FROM counters WHERE name = $1`, name) }

// Progress reads a counter that says how far some background work has come.
func (d Database) Progress(ctx context.Context, name Counter) (int64, error) {
	c := d.Read(ctx, Operation("reading the counter "+name))
	value := c.Counter(name)
	return value, c.Err
}

// RecordProgress raises such a counter in a transaction of its own.
func (d Database) RecordProgress(ctx context.Context, name Counter, to int64) error {
	return d.Write(ctx, Operation("raising the counter "+name), Background, func(c *Conn) error {
		c.Raise(name, to)
		return nil
	})
}

// Deleting takes a row out of its table; erasing takes what is left of it out of
// the files. Each deletion takes a number in its own transaction, and these
// counters say how far erasure has come. So it survives any crash.
const (
	ErasureOwed        Counter = "erasure_owed"        // the last deletion
	ErasureAwaited     Counter = "erasure_awaited"     // the last that a person will be told of
	ErasureOverwritten Counter = "erasure_overwritten" // the last that is left only in the log
	ErasureDone        Counter = "erasure_done"        // the last that is in no file
)

// OweErasure belongs in each transaction that deletes a page.
func (c *Conn) OweErasure() {
	// PostgreSQL has nothing to erase, and the counter would make its writers take turns.
	if !c.Dialect.RowLocks {
		c.Bump(ErasureOwed, 1)
	}
}

// AwaitErasure asks for an erasure without delay, and returns its number.
func (c *Conn) AwaitErasure() int64 {
	number := c.Bump(ErasureOwed, 1)
	c.Raise(ErasureAwaited, number)
	return number
}

// Ledger has the counters of erasure at one moment.
type Ledger struct{ Owed, Awaited, Overwritten, Done int64 }

// Ledger reads how far erasure has come.
func (d Database) Ledger(ctx context.Context) (l Ledger, err error) {
	const valueOf = `(SELECT value FROM counters WHERE name = `
	err = d.Read(ctx, "reading what erasure is owed").MustGet(Fields{&l.Owed, &l.Awaited, &l.Overwritten, &l.Done},
		`SELECT `+valueOf+`$1), `+valueOf+`$2), `+valueOf+`$3), `+valueOf+`$4)`,
		ErasureOwed, ErasureAwaited, ErasureOverwritten, ErasureDone)
	return l, err
}
