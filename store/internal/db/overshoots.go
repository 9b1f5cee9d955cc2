package db

import (
	"cmp"
	"context"
	"time"
)

// A stored time may lie this much further ahead than its rule allows, before it is put down to the clock.
const (
	// Skew is for what is harmless to cut short, such as a heartbeat.
	Skew = time.Minute
	// Patience is for what is better waited out, such as a site's back-off, since the clock may be behind instead.
	Patience = 24 * time.Hour
)

// Overshoot is a kind of row with a time that only a clock that was ahead can have written.
type Overshoot struct {
	// What names such rows to an operator.
	What string
	// Key is a column by which Table's rows are found quickly.
	Table, Key string
	// Condition picks the rows, given Limit as $1. It must be false of a row that has been brought back.
	Condition string
	Limit     time.Time
	// Set brings a row back, given To as $2.
	Set string
	To  time.Time
	// BringBack takes the place of Set where one statement cannot do it.
	BringBack func(c *Conn, key string)
}

// LateColumn is the Overshoot of a column that no rule puts beyond a time.
func LateColumn(what, table, key, column string, latest time.Time) Overshoot {
	return Overshoot{
		What: what, Table: table, Key: key,
		Condition: column + ` > $1`, Limit: latest.Add(Skew), Set: column + ` = $2`, To: latest,
	}
}

// LateCounter is the Overshoot of a counter that says when something last happened.
func LateCounter(what string, name Counter, now time.Time) Overshoot {
	late := LateColumn(what, "counters", "name", "value", now)
	late.Condition += ` AND name = '` + string(name) + `'`
	return late
}

const idsPerScan = 100_000

// EachOvershot visits the keys of the rows, some at a time. No index has them, so it holds no writer up to look.
// The Overshoot was made at asOf, and its times move on with the clock, since a search may take long.
func (d Database) EachOvershot(ctx context.Context, o Overshoot, asOf time.Time, visit func(keys []string) error) error {
	c := d.ReadInBulk(ctx, "looking for times from the future")
	query := `SELECT DISTINCT ` + o.Key + ` FROM ` + o.Table + ` WHERE ` + o.Condition
	limit := func() time.Time { return o.Limit.Add(d.Now().Sub(asOf)) }
	if o.Key != "id" {
		keys := Column[string](c, query, limit())
		return cmp.Or(c.Err, visit(keys))
	}
	first := Value[int64](c, `SELECT coalesce(min(id), 1) FROM `+o.Table)
	last := Value[int64](c, `SELECT coalesce(max(id), 0) FROM `+o.Table)
	for from := first; from <= last && c.Err == nil; from += idsPerScan {
		keys := Column[string](c, query+` AND id >= $2 AND id < $3`, limit(), from, from+idsPerScan)
		if err := visit(keys); err != nil {
			return err
		}
	}
	return c.Err
}

// BringBack mends the rows, in slices.
func (d Database) BringBack(ctx context.Context, o Overshoot, asOf time.Time) error {
	update := `UPDATE ` + o.Table + ` SET ` + o.Set + ` WHERE ` + o.Key + ` = $3 AND ` + o.Condition
	mend := func(c *Conn, key string) error {
		if o.BringBack != nil {
			o.BringBack(c, key)
			return c.Err
		}
		elapsed := c.Now.Sub(asOf)
		c.Exec(update, o.Limit.Add(elapsed), o.To.Add(elapsed), key)
		return c.Err
	}
	return d.EachOvershot(ctx, o, asOf, func(keys []string) error {
		return ForEach(ctx, d, "bringing back times from the future", keys, mend)
	})
}
