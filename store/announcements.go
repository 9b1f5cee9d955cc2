package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Event is something that the webhook is told of.
type Event string

// The events.
const (
	CaseOpened   Event = "case.opened"
	CaseOverdue  Event = "case.overdue"
	CaseReplied  Event = "case.replied"
	CaseDecided  Event = "case.decided"
	CaseReopened Event = "case.reopened"
	OptOutBurst  Event = "opt_outs.burst"
	OwnedOptOut  Event = "opt_out.owned_site"
)

// Announcement is an event that waits to be delivered. Number is the case, the
// count of opt-outs in the last hour, or an opt-out's place in the record of changes.
type Announcement struct {
	ID       int64
	At       time.Time
	Event    Event
	Number   int64
	Attempts int
	// Detail is the state that a case was decided into, or the action that reopened it.
	Detail string
}

// announce queues news of a case, after its opening if that has not been queued yet.
func (c *conn) announce(id int64, event Event, detail string) {
	const queue = `INSERT INTO announcements (at, event, number, detail, next_at) VALUES ($1, $2, $3, $4, $1)`
	if c.Exec(`UPDATE cases SET announced = 1 WHERE id = $1 AND announced = 0 AND decided_at IS NULL`, id) > 0 {
		c.Exec(queue, c.Now, CaseOpened, id, "")
	}
	c.Exec(queue, c.Now, event, id, detail)
}

// staleNews is how old an event may be at its first attempt. Older ones are from before there was a webhook.
const staleNews = 3 * policy.Day

const unannounced = `state IN ('open', 'waiting') AND (announced = 0 OR announced = 1 AND state = 'open' AND due_at < $1)`

// NoteEvents queues an announcement for each new or overdue case, and for a
// burst of opt-outs at most once an hour.
func (s *Store) NoteEvents(ctx context.Context, burst int) error {
	r := s.readInBulk(ctx, "noting events")
	hourAgo := r.Now.Add(-time.Hour)
	var optOuts int
	if r.counter(burstCounter) < hourAgo.UnixMilli() {
		optOuts = db.Value[int](r, `SELECT count(*) FROM exclusions WHERE source = 'form' AND since > $1`, hourAgo)
	}
	if optOuts < burst && !r.Exists(`SELECT 1 FROM cases WHERE `+unannounced, r.Now) {
		return r.Err
	}
	return s.write(ctx, "noting events", db.Background, func(c *conn) error {
		var rows []db.Fields
		var id int64
		var stage int
		c.Each(db.Fields{&id, &stage}, func() {
			rows = append(rows, db.Fields{c.Now, map[int]Event{1: CaseOpened, 2: CaseOverdue}[stage], id, c.Now})
		},
			`UPDATE cases SET announced = announced + 1 WHERE `+unannounced+` RETURNING id, announced`, c.Now)
		if optOuts >= burst && c.Exec(`UPDATE counters SET value = $2 WHERE name = $1 AND value < $3`, burstCounter, c.Now, hourAgo) > 0 {
			rows = append(rows, db.Fields{c.Now, OptOutBurst, optOuts, c.Now})
		}
		c.Insert(`INSERT INTO announcements (at, event, number, next_at)`, rows, ``)
		return nil
	})
}

// ClaimAnnouncement takes one that is due, or returns ErrNotFound. Unless it is
// settled, it is due again after retryAfter its attempts so far.
func (s *Store) ClaimAnnouncement(ctx context.Context, retryAfter func(attempts int) time.Duration) (a Announcement, err error) {
	r := s.read(ctx, "claiming an announcement")
	err = r.MustGet(db.Fields{&a.ID, &a.At, &a.Event, &a.Number, &a.Attempts, &a.Detail},
		`SELECT id, at, event, number, attempts, detail FROM announcements WHERE next_at <= $1 AND (attempts > 0 OR at > $2)
		ORDER BY next_at, id LIMIT 1`, r.Now, r.Now.Add(-staleNews))
	if err != nil {
		return a, err
	}
	claimed, err := s.exec(ctx, "claiming an announcement", db.Background, `UPDATE announcements SET attempts = attempts + 1, next_at = $3 WHERE id = $1 AND attempts = $2`,
		a.ID, a.Attempts, r.Now.Add(retryAfter(a.Attempts)))
	if err == nil && claimed == 0 {
		err = ErrNotFound // another server took it
	}
	return a, err
}

// SettleAnnouncement ends the attempts to deliver one.
func (s *Store) SettleAnnouncement(ctx context.Context, id int64) error {
	_, err := s.exec(ctx, "settling an announcement", db.Background, `UPDATE announcements SET next_at = NULL WHERE id = $1`, id)
	return err
}

// WebhookKey returns the secret that signs the webhook's calls, and makes it on first use.
func (s *Store) WebhookKey(ctx context.Context) (key []byte, err error) {
	r := s.read(ctx, "reading the webhook's secret")
	if r.Get(db.Fields{&key}, `SELECT secret FROM webhook_key`) || r.Err != nil {
		return key, r.Err
	}
	_, err = s.exec(ctx, "making the webhook's secret", db.Urgent,
		`INSERT INTO webhook_key (only_row, secret) VALUES (1, $1) ON CONFLICT DO NOTHING`, secret.New()+secret.New())
	if err != nil {
		return nil, err
	}
	return s.WebhookKey(ctx)
}

// DropWebhookKey makes the next use of WebhookKey make another.
func (s *Store) DropWebhookKey(ctx context.Context, by By) error {
	return s.write(ctx, "replacing the webhook's secret", db.Urgent, func(c *conn) error {
		c.Exec(`DELETE FROM webhook_key`)
		c.audit(by, ActionCreateKey, "webhook")
		return nil
	})
}
