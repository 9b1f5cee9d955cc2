package casebook

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Deletion is that of an approved takedown, as one revision of its case has it.
type Deletion struct{ seen *cases.Case }

// deleting only offers candidates. A case's own methods say what is due.
func deleting(c *db.Conn) []cases.Case { return list(c, `deleting AND delete_at <= $1`, c.Now) }

// DueTakedowns returns the cases that have pages to delete now.
func DueTakedowns(c *db.Conn) (ids []int64, err error) {
	for _, k := range deleting(c) {
		if k.IsDeletionDue(c.Now) {
			ids = append(ids, k.ID)
		}
	}
	return ids, c.Err
}

// DeletionOf returns a case's deletion, and whether any of it remains to be done or erased now.
func DeletionOf(c *db.Conn, id int64) (deletion Deletion, isUnderWay bool, err error) {
	k, err := load(c, `id = $1`, id)
	return Deletion{seen: k}, err == nil && k.IsDeleting(c.Now), err
}

// Covers returns the targets that are in force.
func (d Deletion) Covers() (rules []site.Rule, caseID int64) { return d.seen.InForce(), d.seen.ID }

// DueSince is zero after any change to the case, since the walk must then start again, and once another process has finished it.
func (d Deletion) DueSince(c *db.Conn) (time.Time, error) {
	var k cases.Case
	isUnchanged := c.Get(fields(&k), `SELECT `+columns+` FROM cases WHERE id = $1 AND revision = $2 {lock}`, d.seen.ID, d.seen.Revision)
	if !isUnchanged || !k.IsDeletionDue(c.Now) {
		return time.Time{}, c.Err
	}
	return k.DeleteAt, nil
}

// NoteDeleted counts a page.
func (d Deletion) NoteDeleted(c *db.Conn) {
	c.Exec(`UPDATE cases SET deleted = deleted + 1 WHERE id = $1`, d.seen.ID)
}

// NoteSpared has the deletion done again when any hold ends.
func (d Deletion) NoteSpared(c *db.Conn) {
	c.Exec(`UPDATE cases SET spared = TRUE WHERE id = $1`, d.seen.ID)
}

// Finish asks for an erasure. The pages are reported as deleted only after that.
func (d Deletion) Finish(c *db.Conn) error {
	dueSince, err := d.DueSince(c)
	if !dueSince.IsZero() {
		c.Exec(`UPDATE cases SET pages_erasure = $2 WHERE id = $1`, d.seen.ID, c.AwaitErasure())
	}
	return err
}

// StillDeleting returns the first takedowns that were due by a time, and whose pages are not erased yet.
func (s *Store) StillDeleting(ctx context.Context, dueBy time.Time, limit int) (ids []int64, err error) {
	c := s.db.Read(ctx, "looking for unfinished takedowns")
	for _, k := range deleting(c) {
		if k.IsDeleting(dueBy) {
			ids = append(ids, k.ID)
		}
	}
	slices.Sort(ids)
	return ids[:min(len(ids), limit)], c.Err
}

// IsPastRecall reports whether an exclusion deletes pages, and its grace or its case's time to undo is over.
func IsPastRecall(c *db.Conn, e exclusion.Exclusion) (bool, error) {
	takedowns := takedownsBehind(c, e)
	if len(takedowns) > 0 {
		return slices.ContainsFunc(takedowns, func(k cases.Case) bool { return k.IsPastRecall(c.Now) }), c.Err
	}
	graceEnd, err := exclusions.GraceEnd(c, e)
	return !graceEnd.IsZero() && !graceEnd.After(c.Now), err
}

// takedownsBehind is empty for an exclusion of another source, and for a takedown that was imported.
func takedownsBehind(c *db.Conn, e exclusion.Exclusion) []cases.Case {
	if e.Source != exclusion.FromCase {
		return nil
	}
	return list(c, `id {ids $1}`, excluding(c, e.Rule))
}

// DeleteAgain plans another deletion for an exclusion that deletes, and covers more pages than it did.
func DeleteAgain(c *db.Conn, e exclusion.Exclusion) error {
	if e.Path == "" {
		return nil
	}
	if len(takedownsBehind(c, e)) > 0 {
		return applyToAll(c, excluding(c, e.Rule), audit.By{}, (*cases.Edit).RestartDeletion)
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return err
	}
	exclusions.StartGrace(c, e, terms.Crawl)
	return nil
}
