package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Window is the time from From up to, but without, To.
type Window struct{ From, To time.Time }

const optOutsInWindow = `FROM exclusions WHERE source = 'form' AND since >= $1 AND since < $2`

// OptOutsFrom counts the opt-outs of a window that are still in force, and returns a page of them.
func (s *Store) OptOutsFrom(ctx context.Context, window Window, offset, limit int) (count int, page []Exclusion, err error) {
	c := s.readInBulk(ctx, "listing a burst")
	count = db.Value[int](c, `SELECT count(*) `+optOutsInWindow, window.From, window.To)
	page = db.List(c, exclusionFields, `SELECT `+exclusionColumns+` `+optOutsInWindow+` ORDER BY since, site, path, uses LIMIT $3 OFFSET $4`,
		window.From, window.To, limit, offset)
	return count, page, c.Err
}

// OptedOutIn returns those of the sites that have an opt-out in a window.
func (s *Store) OptedOutIn(ctx context.Context, window Window, names []site.Site) ([]site.Site, error) {
	c := s.readInBulk(ctx, "looking for sites in a burst")
	found := db.Column[site.Site](c, `SELECT site FROM exclusions WHERE site {texts $3} AND source = 'form' AND since + 0 >= $1 AND since + 0 < $2`,
		window.From, window.To, db.Texts(names))
	return found, c.Err
}

// LiftOptOuts lifts a window's opt-outs, apart from those of the sites to keep.
// Earlier opt-outs of fewer uses stay, and so do exclusions from other sources.
func (s *Store) LiftOptOuts(ctx context.Context, window Window, keep []site.Site, by By) (lifted int, err error) {
	const op = "lifting a burst"
	r := s.readInBulk(ctx, op)
	optOuts := slices.DeleteFunc(db.List(r, exclusionFields, `SELECT `+exclusionColumns+` `+optOutsInWindow, window.From, window.To),
		func(e Exclusion) bool { return slices.Contains(keep, e.Site) })
	if r.Err != nil {
		return 0, r.Err
	}
	subject := fmt.Sprintf("%s – %s: %d", window.From.Format(time.RFC3339), window.To.Format(time.RFC3339), len(optOuts))
	var auditID int64
	err = s.write(ctx, op, db.Urgent, func(c *conn) error {
		auditID = c.audit(by, ActionLiftBurst, subject)
		return nil
	})
	if err != nil {
		return 0, err
	}
	job := db.Job[Exclusion]{Op: op, Items: optOuts, Stride: 16}
	job.Do = func(c *db.Conn, some []Exclusion) int { return s.wrap(c).liftWithBurst(some, auditID) }
	return job.Run(ctx, s.engine)
}

func (c *conn) liftWithBurst(optOuts []Exclusion, auditID int64) int {
	var rows []db.Fields
	for _, name := range sitesOf(rulesOf(optOuts)) {
		rows = append(rows, db.Fields{name, auditID, c.Now})
	}
	c.Insert(`INSERT INTO burst_sites (site, audit_id, lifted_at)`, rows, `ON CONFLICT DO NOTHING`)
	return c.takeBack(optOuts...)
}

// IsBurst reports whether at least so many of a window's opt-outs are still in force.
func (s *Store) IsBurst(ctx context.Context, window Window, least int) (bool, error) {
	c := s.readInBulk(ctx, "looking for a burst")
	burst := c.isBurst(window, least)
	return burst, c.Err
}

func (c *conn) isBurst(window Window, least int) bool {
	return c.Exists(`SELECT 1 `+optOutsInWindow+` LIMIT 1 OFFSET $3`, window.From, window.To, least-1)
}

// Burst is a time with unusually many opt-outs that are still in force.
type Burst struct {
	Window
	Count int
}

// Bursts returns the latest runs of at least so many opt-outs within 60 minutes, wherever the clock's hours fall.
func (s *Store) Bursts(ctx context.Context, hours, least, limit int) (bursts []Burst, err error) {
	tallies, err := s.Tallies(ctx, TallyOptOuts, time.Hour, hours)
	if err != nil {
		return nil, err
	}
	c := s.readInBulk(ctx, "looking for bursts")
	note := func(window Window) {
		if last := len(bursts) - 1; last >= 0 && !window.To.Before(bursts[last].From) {
			bursts[last].Window = Window{From: slices.MinFunc([]time.Time{window.From, bursts[last].From}, time.Time.Compare), To: bursts[last].To}
			return
		}
		bursts = append(bursts, Burst{Window: window})
	}
	for i := len(tallies) - 1; i >= 0 && len(bursts) <= limit; i-- {
		hour := Window{From: tallies[i].From, To: tallies[i].From.Add(time.Hour)}
		if tallies[i].Count >= least && c.isBurst(hour, least) {
			note(hour)
		}
		if i == 0 || tallies[i].Count == 0 || tallies[i-1].Count == 0 || tallies[i-1].Count+tallies[i].Count < least {
			continue
		}
		if across, found := c.burstAcross(hour.From, least); found {
			note(across)
		}
	}
	bursts = bursts[:min(len(bursts), limit)]
	for i, burst := range bursts {
		bursts[i].Count = db.Value[int](c, `SELECT count(*) `+optOutsInWindow, burst.From, burst.To)
	}
	return bursts, c.Err
}

// burstAcross finds the runs that start before a moment and end after it, to the second.
func (c *conn) burstAcross(moment time.Time, least int) (across Window, found bool) {
	times := db.Column[time.Time](c, `SELECT since `+optOutsInWindow+` ORDER BY since DESC LIMIT $3`, moment.Add(-time.Hour), moment, least-1)
	slices.Reverse(times)
	times = append(times, db.Column[time.Time](c, `SELECT since `+optOutsInWindow+` ORDER BY since LIMIT $3`, moment, moment.Add(time.Hour), least-1)...)
	for i := 0; i+least <= len(times); i++ {
		first, last := times[i], times[i+least-1]
		if last.Sub(first) >= time.Hour {
			continue
		}
		across.From = cmp.Or(across.From, first.Truncate(time.Second))
		across.To, found = last.Truncate(time.Second).Add(time.Second), true
	}
	return across, found
}
