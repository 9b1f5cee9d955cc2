package reports

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// CaseOutcome is a case's state as a report counts it.
type CaseOutcome string

// The outcomes that are no state's own name.
const (
	OutcomeUndecided CaseOutcome = "undecided"
	OutcomeSpam      CaseOutcome = "spam"
)

// ReportRow sums up the cases of one kind, reason and outcome.
type ReportRow struct {
	Kind                     cases.Kind
	Reason                   cases.Reason
	Outcome                  CaseOutcome
	Cases, Appealed, Deleted int
	// Median and Longest are the times from arrival to the first decision. Undecided cases have none.
	Median, Longest time.Duration
}

// Transparency counts the cases that arrived in a window by what they have come to, as of now.
func (s *Store) Transparency(ctx context.Context, window dates.Window) ([]ReportRow, error) {
	c := s.db.ReadInBulk(ctx, "counting cases for a report")
	var rows []ReportRow
	var row ReportRow
	var state cases.State
	var spam bool
	// The times come as one text for each group, which is far quicker than a row for each case.
	var times string
	c.Each(db.Fields{&row.Kind, &row.Reason, &state, &spam, &row.Cases, &row.Appealed, &row.Deleted, &times}, func() {
		row.Outcome = outcomeOf(state, spam)
		row.Median, row.Longest = 0, 0
		if row.Outcome != OutcomeUndecided {
			row.Median, row.Longest = medianAndLongest(times)
		}
		rows = addRow(rows, row)
	}, `SELECT kind, reason, state, spam, count(*), count(*) FILTER (WHERE appealed),
			CAST(coalesce(sum(pages_erased), 0) AS BIGINT), coalesce(string_agg(CAST(decided_at - opened_at AS TEXT), ' '), '')
		FROM cases WHERE opened_at >= $1 AND opened_at < $2 GROUP BY kind, reason, state, spam ORDER BY kind, reason, state, spam`, window.From.UnixMilli(), window.To.UnixMilli())
	slices.SortStableFunc(rows, func(a, b ReportRow) int { return slices.Index(cases.Kinds, a.Kind) - slices.Index(cases.Kinds, b.Kind) })
	return rows, c.Err
}

func outcomeOf(state cases.State, spam bool) CaseOutcome {
	switch {
	case state == cases.Open, state == cases.Waiting:
		return OutcomeUndecided
	case spam:
		return OutcomeSpam
	}
	return CaseOutcome(state)
}

// addRow counts open and waiting cases together.
func addRow(rows []ReportRow, row ReportRow) []ReportRow {
	at := slices.IndexFunc(rows, func(r ReportRow) bool {
		return r.Kind == row.Kind && r.Reason == row.Reason && r.Outcome == row.Outcome
	})
	if at < 0 {
		return append(rows, row)
	}
	rows[at].Cases += row.Cases
	rows[at].Appealed += row.Appealed
	rows[at].Deleted += row.Deleted
	return rows
}

func medianAndLongest(milliseconds string) (median, longest time.Duration) {
	var times []time.Duration
	for field := range strings.FieldsSeq(milliseconds) {
		number, _ := strconv.ParseInt(field, 10, 64) // the query wrote it
		times = append(times, time.Duration(number)*time.Millisecond)
	}
	if len(times) == 0 {
		return 0, 0
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2, times[len(times)-1]
}
