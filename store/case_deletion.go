package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const awaitingDeletion = `deleting AND NOT hold AND pages_erasure IS NULL`

// DeleteTakedowns deletes the pages of approved cases. They are reported as deleted once they are erased.
func (s *Store) DeleteTakedowns(ctx context.Context) error {
	r := s.read(ctx, "looking for takedowns")
	for _, id := range db.Column[int64](r, `SELECT id FROM cases WHERE `+awaitingDeletion) {
		if err := s.deleteTakedown(ctx, id); err != nil {
			return err
		}
	}
	return r.Err
}

// StillDeleting returns the takedowns that were approved before a time, and whose pages are not erased yet.
func (s *Store) StillDeleting(ctx context.Context, approvedBefore time.Time, limit int) ([]int64, error) {
	r := s.read(ctx, "looking for unfinished takedowns")
	ids := db.Column[int64](r, `SELECT id FROM cases WHERE deleting AND NOT hold AND closed_at < $1 ORDER BY id LIMIT $2`, approvedBefore, limit)
	return ids, r.Err
}

// PurgeCase deletes an approved takedown's pages now, and erases them. If it is
// cut short, the chores finish it.
func (s *Store) PurgeCase(ctx context.Context, id int64) error {
	k, err := s.Case(ctx, id)
	if err != nil || !k.Deleting || k.Hold {
		return err
	}
	if err := s.deleteTakedown(ctx, id); err != nil {
		return err
	}
	return s.Erase(ctx)
}

func (s *Store) deleteTakedown(ctx context.Context, id int64) error {
	const op = "deleting a takedown's pages"
	k, err := s.Case(ctx, id)
	if err != nil {
		return err
	}
	err = s.walkCovered(ctx, op, k.Targets, func(c *conn, row urlRow) {
		// A takedown that was lifted during a hold deletes nothing.
		inForce := slices.ContainsFunc(c.checkOne(row.url), func(e Exclusion) bool { return e.Source == FromCase })
		if inForce && c.deleteExcludedPage(row, false) {
			c.Exec(`UPDATE cases SET deleted = deleted + 1 WHERE id = $1`, id)
		}
	})
	if err != nil {
		return err
	}
	return s.write(ctx, op, db.Background, func(c *conn) error {
		// Another process may have finished first. A new revision means that a hold has ended, and the walk starts again.
		if c.Exists(`SELECT 1 FROM cases WHERE id = $1 AND revision = $2 AND `+awaitingDeletion, id, k.Revision) {
			c.Exec(`UPDATE cases SET pages_erasure = $3 WHERE id = $1 AND revision = $2`, id, k.Revision, c.awaitErasure())
		}
		return nil
	})
}

// EraseCaseTexts is DeleteCaseTexts, and erases them now.
func (s *Store) EraseCaseTexts(ctx context.Context, after time.Duration) error {
	if err := s.DeleteCaseTexts(ctx, after); err != nil {
		return err
	}
	return s.Erase(ctx)
}

// DeleteCaseTexts deletes the messages of cases that closed long enough ago, and
// the addresses in those that excluded nothing. A legal hold puts this off.
func (s *Store) DeleteCaseTexts(ctx context.Context, after time.Duration) error {
	const op = "deleting cases' messages"
	r := s.read(ctx, op)
	due := db.Column[int64](r, `SELECT id FROM cases WHERE NOT erased AND closed_at <= $1 AND NOT hold AND messages_erasure IS NULL`, r.Now.Add(-after))
	if r.Err != nil {
		return r.Err
	}
	return forEach(ctx, s, op, due, func(c *conn, id int64) {
		c.Exec(`DELETE FROM messages WHERE case_id = $1`, id)
		c.Exec(`DELETE FROM case_targets WHERE case_id IN (SELECT id FROM cases WHERE id = $1 AND (state = 'rejected' OR kind <> 'takedown'))`, id)
		c.Exec(`UPDATE cases SET messages_erasure = $2 WHERE id = $1`, id, c.awaitErasure())
	})
}

// reportErased tells the cases whose deletions an erasure has covered.
func (s *Store) reportErased(ctx context.Context, erasure int64) error {
	const op = "reporting an erasure"
	r := s.read(ctx, op)
	ids := db.Column[int64](r, `SELECT id FROM cases WHERE deleting AND pages_erasure <= $1
		UNION SELECT id FROM cases WHERE NOT erased AND messages_erasure <= $1`, erasure)
	if r.Err != nil {
		return r.Err
	}
	return forEach(ctx, s, op, ids, func(c *conn, id int64) {
		c.Exec(`UPDATE cases SET erased = TRUE WHERE id = $1 AND messages_erasure <= $2`, id, erasure)
		var deleted int
		var by By
		if c.Get(db.Fields{&deleted, &by.Actor}, `UPDATE cases SET deleting = FALSE
			WHERE id = $1 AND deleting AND pages_erasure <= $2 RETURNING deleted, decided_by`, id, erasure) {
			c.audit(by, ActionDeletePages, fmt.Sprintf("%s: %d", caseSubject(id), deleted))
		}
	})
}
