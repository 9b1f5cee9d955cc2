package sqlite

import (
	"cmp"
	"fmt"
	"sort"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// History is three tables that only ever grow. They tell whether one file continues another.
// Every format has the columns that are compared.
type History struct {
	c      *db.Conn
	schema string
}

// growingTable numbers its rows from 1. Two stores' rows with one number differ in entry.
type growingTable struct{ name, number, entry string }

var (
	changesTable = growingTable{"changes", "seq", `at || op || site || path`}
	auditTable   = growingTable{"audit", "id", `at || action || subject`}
	casesTable   = growingTable{"cases", "id", `link`}
)

// Extent is the length of each part of a history.
type Extent struct{ Changes, Audit, Cases int64 }

// Total is zero for a store in which nothing has happened.
func (e Extent) Total() int64 { return e.Changes + e.Audit + e.Cases }

// Comparison is how one history stands to another.
type Comparison struct{ Own, Other, Shared Extent }

// Continues reports whether the first history has all of the other.
func (c Comparison) Continues() bool { return c.Shared == c.Other }

// IsRelated reports whether the two began alike.
func (c Comparison) IsRelated() bool { return c.Shared.Total() > 0 || c.Continues() }

// Compare finds how far two histories agree.
func (h History) Compare(other History) (Comparison, error) {
	// The other is measured first, since a live store may be writing to its journal.
	others := other.extent()
	own := h.extent()
	shared := Extent{
		Changes: h.sharedRows(other, changesTable, min(own.Changes, others.Changes)),
		Audit:   h.sharedRows(other, auditTable, min(own.Audit, others.Audit)),
		Cases:   h.sharedRows(other, casesTable, min(own.Cases, others.Cases)),
	}
	return Comparison{Own: own, Other: others, Shared: shared}, cmp.Or(h.c.Err, other.c.Err)
}

func (h History) extent() Extent {
	return Extent{Changes: h.length(changesTable), Audit: h.length(auditTable), Cases: h.length(casesTable)}
}

func (h History) length(table growingTable) int64 {
	return db.Value[int64](h.c, fmt.Sprintf(`SELECT coalesce(max(%s), 0) FROM %s.%s`, table.number, h.schema, table.name))
}

func (h History) sharedRows(other History, table growingTable, atMost int64) int64 {
	differs := func(number int64) bool { return h.entry(table, number) != other.entry(table, number) }
	if !differs(atMost) {
		return atMost
	}
	return int64(sort.Search(int(atMost), func(i int) bool { return differs(int64(i) + 1) }))
}

func (h History) entry(table growingTable, number int64) string {
	return db.Value[string](h.c, fmt.Sprintf(`SELECT %s FROM %s.%s WHERE %s = $1`, table.entry, h.schema, table.name, table.number), number)
}

// Span is the time of the first and the last change or action. Both are zero if there has been none.
func (h History) Span() (first, last time.Time, err error) {
	h.c.Get(db.Fields{&first, &last}, fmt.Sprintf(`SELECT min(at), max(at) FROM (SELECT at FROM %s.changes WHERE seq IN (1, $1)
		UNION ALL SELECT at FROM %[1]s.audit WHERE id IN (1, $2))`, h.schema), h.length(changesTable), h.length(auditTable))
	return first, last, h.c.Err
}
