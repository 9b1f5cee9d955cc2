package bulklists

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// One process at a time checks a list. If it dies, its turn runs out, and another goes on from the saved progress.

// Lease is how long a turn lasts unless it is saved.
const Lease = 10 * time.Second

// Turn is one process's turn at a list, with the progress that it found.
type Turn struct {
	bulk.Progress
	hash   string
	number int64
}

// Claim takes a list of at most so many rows, or returns ErrNotFound. Rationed lists go last, and then long ones.
func (s *Store) Claim(ctx context.Context, mostRows int) (turn Turn, err error) {
	c := s.db.Read(ctx, "finding a list of sites to check")
	err = c.MustGet(db.Fields{&turn.hash}, `SELECT hash FROM bulk_lists WHERE busy_until <= $1 AND row_count <= $2
		ORDER BY is_rationed, row_count, started_at LIMIT 1`, c.Now, mostRows)
	if err != nil {
		return turn, err
	}
	err = s.db.Write(ctx, "taking up a list of sites", db.Background, func(c *db.Conn) error {
		return c.MustGet(append(progressFields(&turn.Progress), &turn.number),
			`UPDATE bulk_lists SET turn = turn + 1, busy_until = $3 WHERE hash = $1 AND busy_until <= $2 RETURNING `+progressColumns+`, turn`,
			turn.hash, c.Now, c.Now.Add(Lease))
	})
	return turn, err
}

// ListOf returns the list of a turn.
func (s *Store) ListOf(ctx context.Context, turn Turn) (bulk.List, error) {
	return listOf(s.db.ReadInBulk(ctx, reading), turn.hash)
}

// Save renews the turn, or ends it if the check is done. It returns ErrNotFound if another process has taken over.
func (s *Store) Save(ctx context.Context, turn Turn, progress bulk.Progress) error {
	return s.db.Write(ctx, "saving the progress of a list of sites", db.Background, func(c *db.Conn) error {
		busyUntil := c.Now.Add(Lease)
		if progress.IsDone {
			busyUntil = time.Time{}
		}
		return c.MustChange(`UPDATE bulk_lists SET outcomes = $3, busy_until = $4 WHERE hash = $1 AND turn = $2`,
			turn.hash, turn.number, progress.Outcomes, busyUntil)
	})
}
