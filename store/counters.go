package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

type counter string

const (
	changeCounter   counter = "changes"         // the last number in the change feed
	reviewedCounter counter = "reviewed"        // the last change that the queue reflects
	pageCounter     counter = "pages"           // the last number in the page feed
	burstCounter    counter = "burst_announced" // when a burst of opt-outs last was
)

// bump adds to a counter and returns its new value. The row stays locked until
// the commit, so numbers taken from it become visible in order.
func (c *conn) bump(name counter, by int) int64 {
	return db.Value[int64](c, `UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value`, name, by)
}

func (c *conn) counter(name counter) int64 {
	return db.Value[int64](c, `SELECT value FROM counters WHERE name = $1`, name)
}

// raise moves a counter forward to a value, and never back.
func (c *conn) raise(name counter, to int64) {
	c.Exec(`UPDATE counters SET value = $2 WHERE name = $1 AND value < $2`, name, to)
}

// TallyKind is something that is counted by the hour.
type TallyKind string

// The things counted.
const (
	TallyOptOuts TallyKind = "opt_outs"
	TallyFetches TallyKind = "fetches"
)

// Tally is a count over a period that starts at From.
type Tally struct {
	From  time.Time
	Count int
}

func (c *conn) tally(kind TallyKind, count int) {
	if count > 0 {
		c.Exec(`INSERT INTO tallies (kind, hour, count) VALUES ($1, $2, $3)
			ON CONFLICT (kind, hour) DO UPDATE SET count = tallies.count + excluded.count`, kind, c.Now.Truncate(time.Hour), count)
	}
}

// Tallies returns the last periods of a whole number of hours, oldest first.
func (s *Store) Tallies(ctx context.Context, kind TallyKind, period time.Duration, periods int) ([]Tally, error) {
	c := s.readInBulk(ctx, "reading hourly counts")
	series := c.series(period, periods, `SELECT hour, count FROM tallies WHERE hour >= $1 AND kind = $2`, kind)
	return series, c.Err
}

// series adds up the times and counts that a query gives from $1 on.
func (c *conn) series(period time.Duration, periods int, query string, args ...any) []Tally {
	start := c.Now.Truncate(period).Add(-period * time.Duration(periods-1))
	series := make([]Tally, periods)
	for i := range series {
		series[i].From = start.Add(period * time.Duration(i))
	}
	var row Tally
	c.Each(db.Fields{&row.From, &row.Count}, func() {
		series[min(int(row.From.Sub(start)/period), periods-1)].Count += row.Count
	}, query, append([]any{start}, args...)...)
	return series
}
