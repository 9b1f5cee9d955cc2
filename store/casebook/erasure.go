package casebook

import (
	"context"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// DeleteTexts deletes the messages of cases that closed long enough ago, and the
// addresses that they did not exclude. A legal hold puts this off, as does the time to undo.
func (s *Store) DeleteTexts(ctx context.Context, after time.Duration) error {
	const (
		op    = "deleting cases' messages"
		isDue = `NOT erased AND closed_at <= $1 AND NOT hold AND messages_erasure IS NULL AND coalesce(undo_until, 0) <= $2`
	)
	r := s.db.Read(ctx, op)
	closedBy := r.Now.Add(-after)
	due := db.Column[int64](r, `SELECT id FROM cases WHERE `+isDue, closedBy, r.Now)
	if r.Err != nil {
		return r.Err
	}
	return db.ForEach(ctx, s.db, op, due, func(c *db.Conn, id int64) error {
		if !c.Get(db.Fields{new(int)}, `SELECT 1 FROM cases WHERE `+isDue+` AND id = $3 {lock}`, closedBy, c.Now, id) {
			return nil // reopened or held meanwhile
		}
		c.Exec(`DELETE FROM messages WHERE case_id = $1`, id)
		c.Exec(`DELETE FROM case_targets WHERE case_id = $1 AND excluded_at IS NULL`, id)
		c.Exec(`UPDATE cases SET messages_erasure = $2 WHERE id = $1`, id, c.AwaitErasure())
		return nil
	})
}

// ReportErased tells the cases whose deletions an erasure has covered.
func (s *Store) ReportErased(ctx context.Context, erasure int64) error {
	const op = "reporting an erasure"
	r := s.db.Read(ctx, op)
	ids := db.Column[int64](r, `SELECT id FROM cases WHERE deleting AND pages_erasure <= $1
		UNION SELECT id FROM cases WHERE NOT erased AND messages_erasure <= $1`, erasure)
	if r.Err != nil {
		return r.Err
	}
	return db.ForEach(ctx, s.db, op, ids, func(c *db.Conn, id int64) error {
		c.Exec(`UPDATE cases SET erased = TRUE WHERE id = $1 AND messages_erasure <= $2`, id, erasure)
		reportPagesErased(c, id, erasure)
		return nil
	})
}

// reportPagesErased logs only the pages that no earlier run of the case has reported.
func reportPagesErased(c *db.Conn, id, erasure int64) {
	var further int
	var isFirst bool
	var by audit.By
	isErased := c.Get(db.Fields{&further, &isFirst, &by.Actor}, `SELECT deleted - coalesce(pages_erased, 0), pages_erased IS NULL, decided_by
		FROM cases WHERE id = $1 AND deleting AND pages_erasure <= $2 {lock}`, id, erasure)
	if !isErased {
		return
	}
	c.Exec(`UPDATE cases SET deleting = FALSE, pages_erased = deleted WHERE id = $1`, id)
	if isFirst || further > 0 {
		logbook.AuditCase(c, by, audit.DeletePages, id, strconv.Itoa(further))
	}
}
