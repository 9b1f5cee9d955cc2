package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The reasons for which a case cannot be changed.
var (
	ErrCaseClosed  = errors.New("the case has been decided already")
	ErrCaseChanged = errors.New("the case has changed since it was shown")
	ErrCaseFull    = errors.New("the case has too many messages")
)

// changeCase runs change on an undecided case whose row is locked.
func (s *Store) changeCase(ctx context.Context, id int64, change func(*conn, *Case) error) error {
	return s.write(ctx, "changing a case", db.Urgent, func(c *conn) error {
		k, err := c.wholeCase(`id = $1 {lock}`, id)
		switch {
		case err != nil:
			return err
		case k.Closed():
			return ErrCaseClosed
		}
		return change(c, k)
	})
}

// Reply adds the requester's message and hands the case back to staff.
func (s *Store) Reply(ctx context.Context, id int64, body string) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		if len(k.Messages) >= MaxMessages {
			return ErrCaseFull
		}
		c.addMessage(id, "", body)
		c.Exec(`UPDATE cases SET state = $2, revision = revision + 1 WHERE id = $1`, id, CaseOpen)
		return nil
	})
}

// Ask adds a message from staff; the case then waits for the requester.
func (s *Store) Ask(ctx context.Context, id int64, revision int, body string, by By) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		if k.Revision != revision {
			return ErrCaseChanged
		}
		c.addMessage(id, by.Actor, body)
		c.Exec(`UPDATE cases SET state = $2, revision = revision + 1 WHERE id = $1`, id, CaseWaiting)
		c.audit(by, ActionMessage, caseSubject(id))
		return nil
	})
}

// Rescope sets the scope of each of a case's targets; an empty scope drops one.
func (s *Store) Rescope(ctx context.Context, id int64, revision int, scopes []site.Scope, by By) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		if k.Revision != revision || len(scopes) != len(k.Targets) {
			return ErrCaseChanged
		}
		type target struct {
			position int
			asked    string
		}
		targets := db.List(c, func(t *target) db.Fields { return db.Fields{&t.position, &t.asked} }, `SELECT position, asked FROM case_targets WHERE case_id = $1 ORDER BY position`, id)
		for i, t := range targets {
			if scopes[i] == "" {
				c.Exec(`DELETE FROM case_targets WHERE case_id = $1 AND position = $2`, id, t.position)
				continue
			}
			rule, err := k.Targets[i].Site.RuleAt(scopes[i], t.asked)
			if err != nil {
				return err
			}
			c.Exec(`UPDATE case_targets SET scope = $3, path = $4 WHERE case_id = $1 AND position = $2`, id, t.position, rule.Scope, rule.Path)
		}
		c.Exec(`UPDATE cases SET revision = revision + 1 WHERE id = $1`, id)
		c.audit(by, ActionRescope, caseSubject(id))
		return nil
	})
}
