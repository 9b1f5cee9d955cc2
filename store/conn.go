package store

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"time"
)

// runner sends statements to a pool or a transaction.
type runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// conn runs statements until one fails, and from then on does nothing and
// keeps that error. A transaction whose conn has an error is rolled back;
// readers must return err with their result.
//
// Arguments and destinations may be time.Time (zero is NULL) and time.Duration.
type conn struct {
	ctx     context.Context
	run     runner
	dialect *dialect
	now     time.Time
	err     error
	// patience bounds each statement where ctx does not bound them all.
	patience time.Duration
}

func newConn(ctx context.Context, run runner, e engine) *conn {
	return &conn{ctx: ctx, run: run, dialect: e.dialect(), now: time.UnixMilli(e.now().UnixMilli()).UTC()}
}

// do runs a transaction's work and reports whether it may be committed.
func (c *conn) do(work func(*conn) error) error {
	err := work(c)
	if c.err != nil {
		return c.err
	}
	return err
}

func (c *conn) fail(err error) {
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("store: %w", err)
	}
}

// exec returns the number of rows changed.
func (c *conn) exec(query string, args ...any) int {
	if c.err != nil {
		return 0
	}
	result, err := c.run.ExecContext(c.ctx, c.dialect.expand(query), c.encode(args)...)
	if c.fail(err); err != nil {
		return 0
	}
	changed, err := result.RowsAffected()
	c.fail(err)
	return int(changed)
}

// fields lists the destinations of a row's columns, or the values of a new row.
type fields = []any

// each scans every row into dest and calls visit, which must not use c.
func (c *conn) each(dest fields, visit func(), query string, args ...any) {
	if c.err != nil {
		return
	}
	ctx := c.ctx
	if c.patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.patience)
		defer cancel()
	}
	rows, err := c.run.QueryContext(ctx, c.dialect.expand(query), c.encode(args)...)
	if c.fail(err); err != nil {
		return
	}
	defer rows.Close()
	dest = decoders(dest)
	for rows.Next() {
		if c.fail(rows.Scan(dest...)); c.err != nil {
			return
		}
		visit()
	}
	c.fail(rows.Err())
}

// get scans the only row into dest and reports whether there was one.
func (c *conn) get(dest fields, query string, args ...any) (found bool) {
	c.each(dest, func() { found = true }, query, args...)
	return found && c.err == nil
}

// mustGet is get for readers that answer ErrNotFound.
func (c *conn) mustGet(dest fields, query string, args ...any) error {
	if !c.get(dest, query, args...) && c.err == nil {
		return ErrNotFound
	}
	return c.err
}

func (c *conn) exists(query string, args ...any) bool {
	return value[bool](c, `SELECT EXISTS (`+query+`)`, args...)
}

// value returns the only column of the only row, or the zero value.
func value[T any](c *conn, query string, args ...any) (result T) {
	c.get(fields{&result}, query, args...)
	return result
}

// column returns the only column of every row.
func column[T any](c *conn, query string, args ...any) []T {
	return list(c, func(v *T) fields { return fields{v} }, query, args...)
}

func list[T any](c *conn, columns func(*T) fields, query string, args ...any) (result []T) {
	var row T
	c.each(columns(&row), func() { result = append(result, row) }, query, args...)
	return result
}

const maxRowsPerInsert = 64

// insert writes rows between head and tail and returns how many changed.
// Statement sizes are powers of two so that few need preparing.
func (c *conn) insert(head string, rows []fields, tail string) (changed int) {
	for len(rows) > 0 {
		size := min(1<<(bits.Len(uint(len(rows)))-1), maxRowsPerInsert)
		args := make([]any, 0, size*len(rows[0]))
		for _, row := range rows[:size] {
			args = append(args, row...)
		}
		changed += c.exec(head+" VALUES "+c.dialect.values(size, len(rows[0]))+" "+tail, args...)
		rows = rows[size:]
	}
	return changed
}
