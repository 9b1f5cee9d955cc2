package exclusions

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ChangeCounter has the last number in the change feed. It stays locked until a commit, so the feed has no gaps.
const ChangeCounter db.Counter = "changes"

const changeColumns = `seq, at, op, site, path, scope, source, uses, effective, besides, mark`

const readingChanges = "reading the record of changes"

func changeFields(e *exclusion.Change) db.Fields {
	return db.Fields{&e.Seq, &e.Since, &e.Op, &e.Site, &e.Path, &e.Scope, &e.Source, &e.Uses, &e.Effective, &e.Besides, &e.Mark}
}

// appendChanges numbers the changes from the last one on.
func appendChanges(c *db.Conn, last int64, changes []exclusion.Change) {
	if len(changes) == 0 {
		return
	}
	rows := make([]db.Fields, len(changes))
	for i := range changes {
		e := &changes[i]
		e.Position = feed.Position{Seq: last + 1 + int64(i), Mark: feed.NewMark()}
		rows[i] = db.Fields{e.Seq, c.Now, string(e.Op), string(e.Site), e.Path, string(e.Scope), string(e.Source),
			int64(e.Uses), e.Effective, int64(e.Besides), int64(e.Mark)}
	}
	c.Insert(`INSERT INTO changes (`+changeColumns+`)`, rows, ``)
	c.Bump(ChangeCounter, len(rows))
}

// ChangesWhere returns the entries that meet a condition.
func ChangesWhere(c *db.Conn, condition string, args ...any) ([]exclusion.Change, error) {
	changes := db.List(c, changeFields, `SELECT `+changeColumns+` FROM changes WHERE `+condition, args...)
	return changes, c.Err
}

// Changes returns entries after a sequence number, in order and without gaps.
func (s *Store) Changes(ctx context.Context, after int64, limit int) ([]exclusion.Change, error) {
	return ChangesWhere(s.db.Read(ctx, readingChanges), `seq > $1 ORDER BY seq LIMIT $2`, after, limit)
}

// LastChange returns the newest sequence number.
func (s *Store) LastChange(ctx context.Context) (int64, error) {
	c := s.db.Read(ctx, readingChanges)
	last := c.Counter(ChangeCounter)
	return last, c.Err
}
