package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	// dueForDeletion takes the time as $1.
	dueForDeletion = `deleting AND NOT hold AND pages_erasure IS NULL AND delete_at <= $1`
	// A new revision makes any walk that is under way start again.
	restartDeletion = `deleting = TRUE, spared = FALSE, pages_erasure = NULL, revision = revision + 1`
)

// planDeletion has a takedown's pages deleted from a time on, or else calls their deletion off.
func (c *conn) planDeletion(k *Case, wanted bool, from time.Time) {
	if !wanted {
		c.cancelDeletion(k.ID)
		return
	}
	c.Exec(`UPDATE cases SET deleting = TRUE, spared = FALSE, pages_erasure = NULL, delete_at = $2 WHERE id = $1`, k.ID, from)
}

// cancelDeletion is for a takedown with nothing in force. Pages that have gone already are still erased and reported.
func (c *conn) cancelDeletion(id int64) {
	c.Exec(`UPDATE cases SET spared = FALSE, deleting = deleting AND deleted > 0, delete_at = {least}(delete_at, $2) WHERE id = $1`, id, c.Now)
}

// DeleteTakedowns deletes the pages of approved cases. They are reported as deleted once they are erased.
func (s *Store) DeleteTakedowns(ctx context.Context) error {
	r := s.read(ctx, "looking for takedowns")
	for _, id := range db.Column[int64](r, `SELECT id FROM cases WHERE `+dueForDeletion, r.Now) {
		if err := s.deleteTakedown(ctx, id); err != nil {
			return err
		}
	}
	return r.Err
}

// StillDeleting returns the takedowns that were due before a time, and whose pages are not erased yet.
func (s *Store) StillDeleting(ctx context.Context, approvedBefore time.Time, limit int) ([]int64, error) {
	r := s.read(ctx, "looking for unfinished takedowns")
	ids := db.Column[int64](r, `SELECT id FROM cases WHERE deleting AND NOT hold AND delete_at < $1 ORDER BY id LIMIT $2`, approvedBefore, limit)
	return ids, r.Err
}

// PurgeCase deletes an approved takedown's pages if they are due, and erases them. If it is
// cut short, the chores finish it.
func (s *Store) PurgeCase(ctx context.Context, id int64) error {
	k, err := s.Case(ctx, id)
	if err != nil || !k.Deleting || k.Hold || k.DeleteAt.After(s.Now()) {
		return err
	}
	if err := s.deleteTakedown(ctx, id); err != nil {
		return err
	}
	return s.Erase(ctx)
}

func (s *Store) deleteTakedown(ctx context.Context, id int64) error {
	const (
		op        = "deleting a takedown's pages"
		unchanged = `SELECT 1 FROM cases WHERE ` + dueForDeletion + ` AND id = $2 AND revision = $3 {lock}`
	)
	k, err := s.Case(ctx, id)
	if err != nil {
		return err
	}
	err = s.walkCovered(ctx, op, k.InForce(), func(c *conn, row urlRow) {
		if c.Get(db.Fields{new(int)}, unchanged, c.Now, id, k.Revision) {
			c.deleteForCase(k, row)
		}
	})
	if err != nil {
		return err
	}
	return s.write(ctx, op, db.Background, func(c *conn) error {
		// Another process may have finished first. After any change to the case, the walk starts again.
		if c.Get(db.Fields{new(int)}, unchanged, c.Now, id, k.Revision) {
			c.Exec(`UPDATE cases SET pages_erasure = $2 WHERE id = $1`, id, c.awaitErasure())
		}
		return nil
	})
}

func (c *conn) deleteForCase(k *Case, row urlRow) {
	keepURL := slices.ContainsFunc(c.checkOne(row.url), Exclusion.keepsURLs)
	if c.deleteExcludedPage(row, keepURL) {
		c.countDeletion(row.url.Site, k.ID, k.DeleteAt)
		c.Exec(`UPDATE cases SET deleted = deleted + 1 WHERE id = $1`, k.ID)
	} else if row.stored && c.isHeld(row) {
		c.Exec(`UPDATE cases SET spared = TRUE WHERE id = $1`, k.ID)
	}
}

// EraseCaseTexts is DeleteCaseTexts, and erases them now.
func (s *Store) EraseCaseTexts(ctx context.Context, after time.Duration) error {
	if err := s.DeleteCaseTexts(ctx, after); err != nil {
		return err
	}
	return s.Erase(ctx)
}

// DeleteCaseTexts deletes the messages of cases that closed long enough ago, and the
// addresses that they did not exclude. A legal hold puts this off, as does the time to undo.
func (s *Store) DeleteCaseTexts(ctx context.Context, after time.Duration) error {
	const (
		op    = "deleting cases' messages"
		isDue = `NOT erased AND closed_at <= $1 AND NOT hold AND messages_erasure IS NULL AND coalesce(undo_until, 0) <= $2`
	)
	r := s.read(ctx, op)
	closedBy := r.Now.Add(-after)
	due := db.Column[int64](r, `SELECT id FROM cases WHERE `+isDue, closedBy, r.Now)
	if r.Err != nil {
		return r.Err
	}
	return forEach(ctx, s, op, due, func(c *conn, id int64) {
		if !c.Get(db.Fields{new(int)}, `SELECT 1 FROM cases WHERE `+isDue+` AND id = $3 {lock}`, closedBy, c.Now, id) {
			return // reopened or held meanwhile
		}
		c.Exec(`DELETE FROM messages WHERE case_id = $1`, id)
		c.Exec(`DELETE FROM case_targets WHERE case_id = $1 AND excluded_at IS NULL`, id)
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
			c.auditCase(by, ActionDeletePages, id, strconv.Itoa(deleted))
		}
	})
}
