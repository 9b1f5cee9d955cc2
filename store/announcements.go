package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Event is something that the webhook is told of.
type Event string

// The events.
const (
	CaseOpened  Event = "case.opened"
	CaseOverdue Event = "case.overdue"
	OptOutBurst Event = "opt_outs.burst"
	OwnedOptOut Event = "opt_out.owned_site"
)

// Announcement is an event that waits to be delivered. Number is the case, the
// count of opt-outs in the last hour, or an opt-out's place in the record of changes.
type Announcement struct {
	ID       int64
	At       time.Time
	Event    Event
	Number   int64
	Attempts int
}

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
	err = r.MustGet(db.Fields{&a.ID, &a.At, &a.Event, &a.Number, &a.Attempts},
		`SELECT id, at, event, number, attempts FROM announcements WHERE next_at <= $1 ORDER BY next_at, id LIMIT 1`, r.Now)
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
