package store

import (
	"context"
	"slices"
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
	c.Exec(`UPDATE cases SET spared = FALSE, deleting = deleting AND deleted > coalesce(pages_erased, 0),
		delete_at = {least}(coalesce(delete_at, $2), $2) WHERE id = $1`, id, c.Now)
}

// putOffDeletion makes a deletion that has not begun, or that a hold has stopped, wait for the case's next decision.
func (c *conn) putOffDeletion(id int64) {
	c.Exec(`UPDATE cases SET delete_at = NULL WHERE id = $1 AND (delete_at > $2 OR spared)`, id, c.Now)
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
	if err != nil || !k.Deleting || k.Hold || k.DeleteAt.IsZero() || k.DeleteAt.After(s.Now()) {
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
	isUnchanged := func(c *conn) bool { return c.Get(db.Fields{new(int)}, unchanged, c.Now, id, k.Revision) }
	err = s.deleteVersions(ctx, k.InForce(), versionDeletion{op: op, isStillDue: isUnchanged, spare: func(c *conn) { c.noteSparedByCase(id) }})
	if err != nil {
		return err
	}
	err = s.walkCovered(ctx, op, k.InForce(), func(c *conn, row urlRow) {
		if isUnchanged(c) {
			c.deleteForCase(k, row)
		}
	})
	if err != nil {
		return err
	}
	return s.write(ctx, op, db.Background, func(c *conn) error {
		// Another process may have finished first. After any change to the case, the walk starts again.
		if isUnchanged(c) {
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
		c.noteSparedByCase(k.ID)
	}
}

func (c *conn) noteSparedByCase(id int64) { c.Exec(`UPDATE cases SET spared = TRUE WHERE id = $1`, id) }
