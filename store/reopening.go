package store

import (
	"context"
	"errors"
	"slices"
)

// The reasons for which a decision stands.
var (
	ErrCaseUndecided = errors.New("the case is not decided")
	ErrUndoOver      = errors.New("the decision can no longer be undone")
	ErrAppealed      = errors.New("the case has been appealed once already")
)

// UndoDecision puts the exclusions back as they were before a decision, and opens the case.
func (s *Store) UndoDecision(ctx context.Context, id int64, revision int, message string, by By) error {
	return s.changeAsSeen(ctx, id, revision, func(c *conn, k *Case) error {
		switch {
		case !k.Closed():
			return ErrCaseUndecided
		case !k.CanUndo(c.Now):
			return ErrUndoOver
		}
		c.auditCase(by, ActionUndo, id)
		if k.Kind == Takedown {
			c.undoTakedown(k)
		}
		if k.Kind == LiftOptOut {
			c.undoLifting(k, by)
		}
		c.Exec(`UPDATE cases SET decided_at = nullif(decided_at, closed_at) WHERE id = $1`, id)
		c.reopen(k, Message{Kind: UndoneMark, Author: by.Actor}, ActionUndo)
		c.addMessage(id, Message{Author: by.Actor, Body: message})
		return nil
	})
}

func (c *conn) undoTakedown(k *Case) {
	decided := slices.Clone(k.Addresses)
	c.enforce(k, func(t Target) bool {
		if t.InForce() {
			return !t.ExcludedAt.Equal(k.ClosedAt)
		}
		return t.LiftedAt.Equal(k.ClosedAt)
	})
	c.restoreDates(k, decided)
	if k.Hold {
		c.hold(holder{caseID: k.ID}, k.InForce())
	}
	c.planDeletion(k, len(k.InForce()) > 0, k.UndoUntil)
}

// restoreDates makes the targets that an undone decision changed look as if it had never been made.
func (c *conn) restoreDates(k *Case, decided []Target) {
	for i, t := range decided {
		earlier := Target{ExcludedAt: t.earlierExcludedAt, LiftedAt: t.earlierLiftedAt}
		wasChanged := t.ExcludedAt.Equal(k.ClosedAt) || t.LiftedAt.Equal(k.ClosedAt)
		if wasChanged && earlier.InForce() == k.Addresses[i].InForce() {
			k.Addresses[i].setDates(earlier.ExcludedAt, earlier.LiftedAt)
		}
	}
	c.saveTargets(k.ID, k.Addresses)
}

// Reopen lets staff decide a case again. Until they do, it changes no exclusion and stops no deletion that is under way.
func (s *Store) Reopen(ctx context.Context, id int64, revision int, message string, by By) error {
	return s.changeAsSeen(ctx, id, revision, func(c *conn, k *Case) error {
		if !k.Closed() {
			return ErrCaseUndecided
		}
		c.auditCase(by, ActionReopen, id)
		c.reopen(k, Message{Kind: ReopenedMark, Author: by.Actor}, ActionReopen)
		c.addMessage(id, Message{Author: by.Actor, Body: message})
		return nil
	})
}

// byRequester stands in the audit log for the holder of a case's private link.
var byRequester = By{Actor: "the requester"}

// Appeal is Reopen for the requester, who may do it once.
func (s *Store) Appeal(ctx context.Context, id int64, body string) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		appeal := Message{Kind: AppealMessage, Body: body}
		switch {
		case !k.Closed() && endsWith(k.Messages, appeal):
			return nil
		case !k.Closed():
			return ErrCaseUndecided
		case k.Appealed:
			return ErrAppealed
		}
		c.Exec(`UPDATE cases SET appealed = TRUE WHERE id = $1`, id)
		c.auditCase(byRequester, ActionAppeal, id)
		c.reopen(k, appeal, ActionAppeal)
		return nil
	})
}

func (c *conn) reopen(k *Case, why Message, action Action) {
	c.reviveText(k)
	c.addMessage(k.ID, why)
	c.announce(k.ID, CaseReopened, string(action))
	c.putOffDeletion(k.ID)
	// A decision that is undone was never an answer, so it earns staff no new term.
	if action != ActionUndo {
		c.handBack(k)
	}
	c.Exec(`UPDATE cases SET state = $2, closed_at = NULL, undo_until = NULL, spam = FALSE, revision = revision + 1 WHERE id = $1`, k.ID, CaseOpen)
}
