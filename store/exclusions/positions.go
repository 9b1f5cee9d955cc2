package exclusions

import (
	"cmp"
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// End returns the position after the newest change.
func (s *Store) End(ctx context.Context) (feed.Position, error) {
	c := s.db.Read(ctx, readingChanges)
	position := end(c)
	return position, c.Err
}

func end(c *db.Conn) (position feed.Position) {
	c.Get(db.Fields{&position.Seq, &position.Mark}, `SELECT seq, mark FROM changes ORDER BY seq DESC LIMIT 1`)
	return position
}

// CheckPosition returns feed.ErrRewound unless the feed has the change that a position follows.
func CheckPosition(c *db.Conn, position feed.Position) error {
	if position.Seq == 0 || c.Exists(`SELECT 1 FROM changes WHERE seq = $1 AND mark = $2`, position.Seq, int64(position.Mark)) {
		return c.Err
	}
	return cmp.Or(c.Err, feed.ErrRewound)
}

// Follow returns the changes after a position, or feed.ErrRewound.
func (s *Store) Follow(ctx context.Context, after feed.Position, limit int) ([]exclusion.Change, error) {
	if after.Seq == 0 {
		return s.Changes(ctx, 0, limit)
	}
	// One query reads the position's own change too, so that no rewinding can come between.
	changes, err := s.Changes(ctx, after.Seq-1, 1+limit)
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 || changes[0].Position != after {
		return nil, feed.ErrRewound
	}
	return changes[1:], nil
}

// Label is how a snapshot or a receipt names the change with a number: by its time and its mark.
// It is empty at the start of the feed.
func (s *Store) Label(ctx context.Context, seq int64) (string, error) {
	return LabelOf(s.db.Read(ctx, readingChanges), seq)
}

// LabelOf is Label within a transaction.
func LabelOf(c *db.Conn, seq int64) (string, error) {
	changes, err := ChangesWhere(c, `seq = $1`, seq)
	if err != nil || seq == 0 {
		return "", err
	}
	if len(changes) == 0 {
		return "", ErrNoPosition
	}
	at := changes[0].Since.UTC().Format(time.RFC3339Nano)
	if changes[0].Mark == feed.Unmarked {
		return at, nil
	}
	return at + " " + changes[0].Mark.String(), nil
}
