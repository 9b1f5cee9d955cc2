package export

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// Days is the window from the start of one day to the end of another, in UTC.
func Days(first, last time.Time) dates.Window {
	return dates.Window{From: first, To: last.Add(policy.Day)}
}

// WriteReport writes a transparency report as CSV.
func WriteReport(w io.Writer, rows []reports.ReportRow) error {
	table := [][]string{{"kind", "reason", "outcome", "cases", "appealed", "pages_deleted", "median_hours_to_decision", "longest_hours_to_decision"}}
	for _, row := range rows {
		hours := func(length time.Duration) string {
			if row.Outcome == reports.OutcomeUndecided {
				return ""
			}
			return strconv.FormatFloat(length.Hours(), 'f', 2, 64)
		}
		table = append(table, []string{
			string(row.Kind), string(row.Reason), string(row.Outcome),
			strconv.Itoa(row.Cases), strconv.Itoa(row.Appealed), strconv.Itoa(row.Deleted), hours(row.Median), hours(row.Longest),
		})
	}
	return csv.NewWriter(w).WriteAll(table)
}
