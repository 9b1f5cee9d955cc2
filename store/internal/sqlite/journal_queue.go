package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// While a store has a journal, triggers queue the key of each record that changes, whichever process changes it.
// The queue's numbers start at random, so that a journal's position is found in no other queue.

const (
	queueTable    = "_journal_queue"
	triggerPrefix = "journal_"
)

// queueTriggers are named after the format, so that an upgrade starts a new queue.
func queueTriggers() (wanted []trigger) {
	define := func(table recordTable, event, row string) {
		name := fmt.Sprintf("%s%d_%s_%s", triggerPrefix, db.NewestFormat(), table.name, strings.ToLower(strings.Fields(event)[0]))
		wanted = append(wanted, trigger{name, fmt.Sprintf(`CREATE TRIGGER %s AFTER %s ON %s BEGIN INSERT INTO %s (name, key) VALUES ('%[3]s', %[5]s.%s); END`,
			name, event, table.name, queueTable, row, table.key)})
	}
	for _, table := range recordTables {
		define(table, "INSERT", "new")
		if !table.isLog {
			define(table, "UPDATE", "new")
			define(table, "DELETE", "old")
		}
	}
	define(siteSettings, "UPDATE OF "+settingColumns, "new")
	return wanted
}

func hasQueue(c *db.Conn) bool {
	present := triggers(c)
	return !slices.ContainsFunc(queueTriggers(), func(wanted trigger) bool { return !slices.Contains(present, wanted) })
}

func startQueue(c *db.Conn) error {
	if hasQueue(c) {
		return c.Err
	}
	dropQueue(c)
	c.Exec(`CREATE TABLE ` + queueTable + ` (seq INTEGER PRIMARY KEY, name TEXT, key)`)
	c.Exec(`INSERT INTO ` + queueTable + ` (seq) VALUES (abs(random() / 2))`)
	for _, t := range queueTriggers() {
		c.Exec(t.definition)
	}
	return c.Err
}

func dropQueue(c *db.Conn) {
	for _, t := range triggers(c) {
		if strings.HasPrefix(t.name, triggerPrefix) {
			t.drop(c)
		}
	}
	c.Exec(`DROP TABLE IF EXISTS main.` + queueTable)
}

// queueSpan has the numbers of the queue's ends. The first entry names no record that the journal lacks.
type queueSpan struct{ first, last int64 }

func (s queueSpan) has(position int64) bool { return s.first <= position && position <= s.last }

// spanOfQueue is zero without a queue.
func spanOfQueue(c *db.Conn, schema string) (span queueSpan) {
	if !c.Exists(`SELECT 1 FROM `+schema+`.sqlite_schema WHERE name = $1`, queueTable) {
		return span
	}
	c.Get(db.Fields{&span.first, &span.last}, fmt.Sprintf(`SELECT (SELECT min(seq) FROM %s.%s), (SELECT max(seq) FROM %[1]s.%s)`, schema, queueTable))
	return span
}

// queuedAfter selects the records that have changed since a position in the source's queue.
func queuedAfter(position int64) selection {
	return func(table recordTable) string {
		return fmt.Sprintf(`%s IN (SELECT key FROM source.%s WHERE seq > %d AND name = '%s')`, table.key, queueTable, position, table.name)
	}
}

// trimQueue keeps the entry at the journal's position.
func (e *Engine) trimQueue(ctx context.Context, position int64) error {
	const op = "trimming the journal's queue"
	for {
		r := e.Read(ctx, op, db.Prompt)
		span := spanOfQueue(r, "main")
		if r.Err != nil || position == span.first || !span.has(position) {
			return r.Err
		}
		err := db.New(e).Exec(ctx, op, db.Background, `DELETE FROM `+queueTable+` WHERE seq < $1`, min(position, span.first+10*db.RowsPerRead))
		if err != nil {
			return err
		}
	}
}
