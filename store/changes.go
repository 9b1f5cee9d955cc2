package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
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

func (e *Change) fields() db.Fields {
	return db.Fields{&e.Seq, &e.Since, &e.Op, &e.Site, &e.Path, &e.Scope, &e.Source, &e.Effective}
}

func changeRow(seq int64, at time.Time, op Op, e Exclusion, effective bool) db.Fields {
	return db.Fields{seq, at, string(op), string(e.Site), e.Path, string(e.Scope), string(e.Source), effective}
}

func (c *conn) appendChanges(rows []db.Fields) {
	if len(rows) > 0 {
		c.Insert(`INSERT INTO changes (`+changeColumns+`)`, rows, ``)
		c.bump(changeCounter, len(rows))
	}
}

// Changes returns entries after a sequence number, in order and without gaps.
func (s *Store) Changes(ctx context.Context, after int64, limit int) ([]Change, error) {
	c := s.read(ctx, "reading the record of changes")
	changes := db.List(c, (*Change).fields, `SELECT `+changeColumns+` FROM changes WHERE seq > $1 ORDER BY seq LIMIT $2`, after, limit)
	return changes, c.Err
}

// LastChange returns the newest sequence number.
func (s *Store) LastChange(ctx context.Context) (int64, error) {
	c := s.read(ctx, "reading the record of changes")
	last := c.counter(changeCounter)
	return last, c.Err
}
