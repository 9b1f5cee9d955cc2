package store

import (
	"context"
	"time"
)

// Op says whether an exclusion came or went.
type Op string

// The operations in the record of changes.
const (
	OpAdd    Op = "add"
	OpRemove Op = "remove"
)

// Change is one entry in the append-only record. Since is when it happened.
type Change struct {
	Seq int64
	Op  Op
	Exclusion
	// Effective is false when another source had, or keeps, the rule in force.
	Effective bool
}

const changeColumns = `seq, at, op, site, path, scope, source, effective`

func (e *Change) fields() fields {
	return fields{&e.Seq, &e.Since, &e.Op, &e.Site, &e.Path, &e.Scope, &e.Source, &e.Effective}
}

func changeRow(seq int64, at time.Time, op Op, e Exclusion, effective bool) fields {
	return fields{seq, at, string(op), string(e.Site), e.Path, string(e.Scope), string(e.Source), effective}
}

func (c *conn) appendChanges(rows []fields) {
	if len(rows) > 0 {
		c.insert(`INSERT INTO changes (`+changeColumns+`)`, rows, ``)
		c.bump(changeCounter, len(rows))
	}
}

// Changes returns entries after a sequence number, in order and without gaps.
func (s *Store) Changes(ctx context.Context, after int64, limit int) ([]Change, error) {
	c := s.read(ctx)
	changes := list(c, (*Change).fields, `SELECT `+changeColumns+` FROM changes WHERE seq > $1 ORDER BY seq LIMIT $2`, after, limit)
	return changes, c.err
}

// LastChange returns the newest sequence number.
func (s *Store) LastChange(ctx context.Context) (int64, error) {
	c := s.read(ctx)
	last := c.counter(changeCounter)
	return last, c.err
}
