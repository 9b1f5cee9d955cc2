package store

import (
	"cmp"
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Arrival says how a request came.
type Arrival struct {
	// At is zero for now.
	At time.Time
	// Due is how long staff have, unless the request is urgent.
	Due time.Duration
	// Link is the token of the private link. A request that comes with it again opens no second case.
	Link secret.Token
}

// OpenCase returns the case's number and the only copy of its private link's token.
func (s *Store) OpenCase(ctx context.Context, request Request, due time.Duration) (id int64, link secret.Token, err error) {
	link = secret.New()
	id, err = s.Receive(ctx, request, Arrival{Due: due, Link: link})
	return id, link, err
}

// Receive opens a case and returns its number.
func (s *Store) Receive(ctx context.Context, request Request, arrival Arrival) (id int64, err error) {
	err = s.write(ctx, "opening a case", db.Urgent, func(c *conn) error {
		id = c.openCase(request, arrival)
		return nil
	})
	return id, err
}

func (c *conn) openCase(request Request, arrival Arrival) (id int64) {
	arrived := cmp.Or(arrival.At, c.Now)
	state, token := CaseOpen, ""
	if request.Kind == LiftOptOut {
		state, token = CaseWaiting, string(secret.New())
	}
	isNew := c.Get(db.Fields{&id}, `INSERT INTO cases (link, kind, reason, urgent, state, opened_at, due_at, term, entered_by, proof, seed, confidential)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (link) DO NOTHING RETURNING id`,
		arrival.Link.Hash(), request.Kind, request.Reason, request.Urgent, state, arrived, dueAfter(arrived, arrival.Due, request.Urgent),
		arrival.Due, request.EnteredBy, token, request.Seed.String(), request.Reason == privacy)
	if !isNew {
		return db.Value[int64](c, `SELECT id FROM cases WHERE link = $1`, arrival.Link.Hash())
	}
	c.saveTargets(id, TargetsOf(request.Targets))
	c.addMessage(id, Message{At: arrived, Body: request.Details})
	c.saveNotice(id, request.Notice)
	if request.EnteredBy != "" {
		c.auditCase(By{Actor: request.EnteredBy}, ActionEnterCase, id)
	}
	return id
}

// dueAfter is the end of the day in UTC for an urgent request, unless the usual term ends sooner.
func dueAfter(start time.Time, term time.Duration, urgent bool) time.Time {
	endOfDay := start.Truncate(policy.Day).Add(policy.Day - time.Millisecond)
	if urgent && endOfDay.Before(start.Add(term)) {
		return endOfDay
	}
	return start.Add(term)
}

// dueAgain is when an answer is due to a case that has come back to staff, even if that is just before midnight.
func (k *Case) dueAgain(now time.Time) time.Time {
	return db.Latest(k.DueAt, dueAfter(now, k.term, k.Urgent), now.Add(min(k.term, time.Hour)))
}
