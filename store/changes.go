package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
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
	// Effective is false when another exclusion had, or keeps, the rule in force for any use.
	Effective bool
	// besides is what those others refuse. It means nothing where Effective is set.
	besides usage.Set
}

func newChange(seq int64, op Op, e Exclusion, besides usage.Set) Change {
	return Change{Seq: seq, Op: op, Exclusion: e, Effective: besides == usage.Nothing, besides: besides}
}

// Concerns reports whether a reader with some uses must be told of the change. An addition may
// repeat a rule: when it refuses more of them, or is a takedown or a hold, which speak of stored copies too.
func (e Change) Concerns(reader usage.Set) bool {
	affected := e.Uses.Among(reader)
	switch {
	case affected == usage.Nothing:
		return false
	case e.Effective:
		return true
	case e.Op == OpRemove:
		return !e.besides.Overlaps(reader)
	}
	return e.Source == FromCase || e.Source == FromHold || !e.besides.Includes(affected)
}

const changeColumns = `seq, at, op, site, path, scope, source, uses, effective, besides`

func (e *Change) fields() db.Fields {
	return db.Fields{&e.Seq, &e.Since, &e.Op, &e.Site, &e.Path, &e.Scope, &e.Source, &e.Uses, &e.Effective, &e.besides}
}

func (c *conn) appendChanges(changes []Change) {
	if len(changes) == 0 {
		return
	}
	rows := make([]db.Fields, len(changes))
	for i, e := range changes {
		rows[i] = db.Fields{e.Seq, c.Now, string(e.Op), string(e.Site), e.Path, string(e.Scope), string(e.Source), int64(e.Uses), e.Effective, int64(e.besides)}
	}
	c.Insert(`INSERT INTO changes (`+changeColumns+`)`, rows, ``)
	c.bump(changeCounter, len(rows))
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
