package logbook

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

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

// Count adds to this hour's tally.
func Count(c *db.Conn, kind TallyKind, count int) {
	if count > 0 {
		c.Exec(`INSERT INTO tallies (kind, hour, count) VALUES ($1, $2, $3)
			ON CONFLICT (kind, hour) DO UPDATE SET count = tallies.count + excluded.count`, kind, c.Now.Truncate(time.Hour), count)
	}
}

// Tallies returns the last periods of a whole number of hours, oldest first.
func (s *Store) Tallies(ctx context.Context, kind TallyKind, period time.Duration, periods int) ([]Tally, error) {
	c := s.db.ReadInBulk(ctx, "reading hourly counts")
	return Series(c, period, periods, `SELECT hour, count FROM tallies WHERE hour >= $1 AND kind = $2`, string(kind))
}

// Series adds up the times and counts that a query gives from $1 on. The arguments are its $2 and after.
func Series(c *db.Conn, period time.Duration, periods int, query string, args ...any) ([]Tally, error) {
	start := c.Now.Truncate(period).Add(-period * time.Duration(periods-1))
	series := make([]Tally, periods)
	for i := range series {
		series[i].From = start.Add(period * time.Duration(i))
	}
	var row Tally
	c.Each(db.Fields{&row.From, &row.Count}, func() {
		if row.From.After(c.Now.Add(db.Skew)) {
			return // counted by a clock that was ahead
		}
		series[min(int(row.From.Sub(start)/period), periods-1)].Count += row.Count
	}, query, append([]any{start}, args...)...)
	return series, c.Err
}
