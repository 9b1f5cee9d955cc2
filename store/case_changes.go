package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The reasons for which a case cannot be changed.
var (
	ErrCaseClosed     = errors.New("the case has been decided already")
	ErrCaseChanged    = errors.New("the case has changed since it was shown")
	ErrCaseFull       = errors.New("the case has too many messages")
	ErrReassigned     = errors.New("the case has been assigned since it was shown")
	ErrTextErased     = errors.New("the case's messages have been erased")
	ErrNoTargets      = errors.New("the case has no address left")
	ErrTooManyTargets = fmt.Errorf("a case covers at most %d addresses", MaxTargets)
)

// changeCase runs change on a case whose row is locked.
func (s *Store) changeCase(ctx context.Context, id int64, change func(*conn, *Case) error) error {
	return s.write(ctx, "changing a case", db.Urgent, func(c *conn) error {
		c.bump(changeCounter, 0) // lifting takes this before a case's row too
		k, err := c.wholeCase(`id = $1 {lock}`, id)
		if err != nil {
			return err
		}
		return change(c, k)
	})
}

// changeAsSeen is changeCase for someone who was shown a revision.
func (s *Store) changeAsSeen(ctx context.Context, id int64, revision int, change func(*conn, *Case) error) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		if k.Revision != revision {
			return ErrCaseChanged
		}
		return change(c, k)
	})
}

func (s *Store) changeUndecided(ctx context.Context, id int64, revision int, change func(*conn, *Case) error) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		switch {
		case k.Closed():
			return ErrCaseClosed
		case k.Revision != revision:
			return ErrCaseChanged
		}
		return change(c, k)
	})
}

func (c *conn) revise(id int64) { c.Exec(`UPDATE cases SET revision = revision + 1 WHERE id = $1`, id) }

// handBack makes a case open, with a new due time.
func (c *conn) handBack(k *Case) {
	c.Exec(`UPDATE cases SET state = $2, due_at = $3, announced = {least}(announced, 1) WHERE id = $1`, k.ID, CaseOpen, k.dueAgain(c.Now))
}

// Amendment changes a case without deciding it. Its zero fields change nothing.
type Amendment struct {
	// Targets are all that the case is to cover. Any other is left out, and can be restored.
	Targets    []Target
	Reason     Reason
	Note       string
	Assignment Assignment
}

// Amend returns the case's revision afterwards. A decided case takes only a note and an assignee.
func (s *Store) Amend(ctx context.Context, id int64, revision int, amendment Amendment, by By) (revised int, err error) {
	err = s.changeAsSeen(ctx, id, revision, func(c *conn, k *Case) error {
		changed, err := c.amend(k, amendment, by)
		revised = revision
		if changed {
			revised++
			c.revise(id)
		}
		return err
	})
	return revised, err
}

func (c *conn) amend(k *Case, amendment Amendment, by By) (changed bool, err error) {
	if k.Closed() && (amendment.Targets != nil || amendment.Reason != "") {
		return false, ErrCaseClosed
	}
	if amendment.Note != "" && k.Closed() && k.textDeleted && !k.Hold {
		return false, ErrTextErased
	}
	if err := c.assign(k, amendment.Assignment, by); err != nil {
		return false, err
	}
	changed = c.addNote(k, Message{Kind: NoteMessage, Author: by.Actor, Body: amendment.Note})
	if amendment.Reason != "" && amendment.Reason != k.Reason {
		changed = true
		c.Exec(`UPDATE cases SET reason = $2 WHERE id = $1`, k.ID, amendment.Reason)
		c.auditCase(by, ActionSetReason, k.ID, string(amendment.Reason))
	}
	if amendment.Targets == nil {
		return changed, nil
	}
	before := k.Addresses
	if err := k.cover(amendment.Targets); err != nil || slices.EqualFunc(before, k.Addresses, isSameChoice) {
		return changed, err
	}
	c.saveTargets(k.ID, k.Addresses)
	c.auditCase(by, ActionRescope, k.ID)
	if k.Hold {
		c.hold(holder{caseID: k.ID}, k.Targets)
	}
	return true, nil
}

func isSameChoice(a, b Target) bool { return a.Rule == b.Rule && a.LeftOut == b.LeftOut }

// cover makes the case's targets those that are wanted, in memory.
func (k *Case) cover(wanted []Target) error {
	k.Addresses = withTargets(k.Addresses, wanted)
	k.Targets = rulesWhere(k.Addresses, isIncluded)
	switch {
	case len(k.Targets) == 0:
		return ErrNoTargets
	case len(k.Targets) > MaxTargets:
		return ErrTooManyTargets
	}
	return nil
}

// Included returns the addresses that are not left out.
func (k *Case) Included() []Target {
	return slices.DeleteFunc(slices.Clone(k.Addresses), func(t Target) bool { return t.LeftOut })
}

// Assignment hands a case from the assignee who was shown to another. An empty name is nobody.
type Assignment struct{ From, To string }

func (c *conn) assign(k *Case, assignment Assignment, by By) error {
	if assignment.From == assignment.To || k.Assignee == assignment.To {
		return nil
	}
	if k.Assignee != assignment.From {
		return ErrReassigned
	}
	c.Exec(`UPDATE cases SET assignee = $2 WHERE id = $1`, k.ID, assignment.To)
	c.auditCase(by, ActionAssign, k.ID, cmp.Or(assignment.To, "–"))
	return nil
}
