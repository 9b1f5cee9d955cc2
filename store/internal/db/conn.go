package db

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"runtime/debug"
	"time"
)

// Runner sends statements to a pool or a transaction.
type Runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Conn runs statements until one fails, and from then on does nothing and
// keeps that error. A transaction whose Conn has an error is rolled back.
// So a query helper may run several statements and look at Err once, but it must
// return Err with its result: no rule is to run on what a failed query has left.
//
// Arguments and destinations may be time.Time (zero is NULL) and time.Duration.
type Conn struct {
	Dialect *Dialect
	Now     time.Time
	Err     error
	// Index is set in a transaction, for noting the texts that it changes.
	Index Index

	// Admit, if set, runs before each query. It may wait, and may bound the query's context.
	Admit func(context.Context) (admitted context.Context, done func(), err error)
	// PeopleAreAbout, if set, tells a background transaction to end early.
	PeopleAreAbout func() bool

	ctx     context.Context
	op      Operation
	run     Runner
	started time.Time
	// These two are for a transaction.
	disk    func() Disk
	closure Closure
}

// NewConn starts a run of statements at the store's time now.
func NewConn(ctx context.Context, op Operation, run Runner, dialect *Dialect, now time.Time) *Conn {
	return &Conn{Dialect: dialect, Now: AsStored(now), ctx: ctx, op: op, run: run, started: time.Now()}
}

// Do runs a transaction's work, which may be committed if the result is nil.
// A panic fails this one transaction, since others may share its goroutine.
func (c *Conn) Do(work func(*Conn) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = c.op.Wrap(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	err = work(c)
	if c.Err != nil {
		return c.Err
	}
	return err
}

// Fail keeps err, if it is the first.
func (c *Conn) Fail(err error) {
	if c.Err == nil {
		c.Err = c.op.Wrap(err)
	}
}

// Wrap names the operation in an error. It leaves nil alone.
func (op Operation) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store: %s: %w", op, err)
}

// spell returns a query in the dialect, or false if it must not be run.
func (c *Conn) spell(query string) (string, bool) {
	spelt, err := c.Dialect.Expand(query)
	c.Fail(err)
	return spelt, c.Err == nil
}

// Exec returns the number of rows changed.
func (c *Conn) Exec(query string, args ...any) int {
	query, ok := c.spell(query)
	if !ok {
		return 0
	}
	result, err := c.run.ExecContext(c.ctx, query, c.encode(args)...)
	if err != nil {
		c.Fail(err)
		return 0
	}
	changed, err := result.RowsAffected()
	c.Fail(err)
	return int(changed)
}

// MustChange runs a statement, and returns ErrNotFound if it has changed no row.
func (c *Conn) MustChange(query string, args ...any) error {
	if c.Exec(query, args...) == 0 && c.Err == nil {
		return ErrNotFound
	}
	return c.Err
}

// Fields lists the destinations of a row's columns, or the values of a new row.
type Fields = []any

// Each scans every row into dest and calls visit, which must not use c.
func (c *Conn) Each(dest Fields, visit func(), query string, args ...any) {
	query, ok := c.spell(query)
	if !ok {
		return
	}
	ctx := c.ctx
	if c.Admit != nil {
		admitted, done, err := c.Admit(ctx)
		if err != nil {
			c.Fail(err)
			return
		}
		defer done()
		ctx = admitted
	}
	rows, err := c.run.QueryContext(ctx, query, c.encode(args)...)
	if err != nil {
		c.Fail(err)
		return
	}
	defer rows.Close()
	dest = decoders(dest)
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			c.Fail(err)
			return
		}
		visit()
	}
	c.Fail(rows.Err())
}

// Get scans the only row into dest and reports whether there was one.
func (c *Conn) Get(dest Fields, query string, args ...any) (found bool) {
	c.Each(dest, func() { found = true }, query, args...)
	return found && c.Err == nil
}

// MustGet scans the only row into dest, or returns ErrNotFound.
func (c *Conn) MustGet(dest Fields, query string, args ...any) error {
	if !c.Get(dest, query, args...) && c.Err == nil {
		return ErrNotFound
	}
	return c.Err
}

// Exists reports whether the query has any row.
func (c *Conn) Exists(query string, args ...any) bool {
	return Value[bool](c, `SELECT EXISTS (`+query+`)`, args...)
}

// Querier is a Conn, or a type that embeds one.
type Querier interface {
	Each(dest Fields, visit func(), query string, args ...any)
}

// Value returns the only column of the only row, or the zero value.
func Value[T any](c Querier, query string, args ...any) (result T) {
	c.Each(Fields{&result}, func() {}, query, args...)
	return result
}

// Column returns the only column of every row.
func Column[T any](c Querier, query string, args ...any) []T {
	return List(c, func(v *T) Fields { return Fields{v} }, query, args...)
}

// List returns every row.
func List[T any](c Querier, columns func(*T) Fields, query string, args ...any) (result []T) {
	var row T
	c.Each(columns(&row), func() { result = append(result, row) }, query, args...)
	return result
}

const maxRowsPerInsert = 64

// Insert writes rows between head and tail and returns how many changed.
// Statement sizes are powers of two so that few need preparing.
func (c *Conn) Insert(head string, rows []Fields, tail string) (changed int) {
	for len(rows) > 0 {
		size := min(1<<(bits.Len(uint(len(rows)))-1), maxRowsPerInsert)
		args := make([]any, 0, size*len(rows[0]))
		for _, row := range rows[:size] {
			args = append(args, row...)
		}
		changed += c.Exec(head+" VALUES "+c.Dialect.values(size, len(rows[0]))+" "+tail, args...)
		rows = rows[size:]
	}
	return changed
}
