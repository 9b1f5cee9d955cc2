package lists

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// mostPieces keeps a stranger's list from taking long to refuse. It allows for a table with many columns.
const mostPieces = 40 * bulk.MaxRows

// ReadSites reads a visitor's lists as one, and gives uses to the rows that name none.
// Lines are counted on from one text to the next. The error is site.Empty, site.TooMany, or has a Cause.
func ReadSites(texts []string, uses usage.Set) (list bulk.List, err error) {
	if countPieces(texts) > mostPieces {
		return list, TooLarge
	}
	linesBefore := 0
	for _, text := range texts {
		part, err := readSites(text, uses)
		if err != nil && len(texts) > 1 && !strings.Contains(text, "\n") {
			part.Rows, err = []bulk.Row{bulk.InvalidRow(1, text, causeOfRow(err))}, nil // one item of a program's list
		}
		if err != nil {
			return list, err
		}
		for _, row := range part.Rows {
			row.Line += linesBefore
			list.Rows = append(list.Rows, row)
		}
		for _, line := range part.Titles {
			list.Titles = append(list.Titles, line+linesBefore)
		}
		linesBefore += strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	}
	list.Rows = bulk.Merge(list.Rows)
	switch {
	case len(list.Rows) == 0:
		return list, site.Empty
	case len(list.Rows) > bulk.MaxRows:
		return list, site.TooMany
	}
	return list, nil
}

// countPieces counts the words and the cells, empty ones too.
func countPieces(texts []string) (count int) {
	for _, text := range texts {
		for range strings.FieldsSeq(strings.ReplaceAll(text, "\x00", "")) { // UTF-16 has a zero beside each letter
			count++
		}
		for _, separator := range separators + "，、،" {
			count += strings.Count(text, string(separator))
		}
	}
	return count
}

func readSites(text string, uses usage.Set) (list bulk.List, err error) {
	found, err := readExclusions(strings.NewReader(text), uses, mark.plainFault)
	if err != nil {
		return list, err
	}
	for i, entry := range found.Entries {
		list.Rows = append(list.Rows, bulk.RowOf(found.lines[i], entry))
	}
	for _, row := range slices.Concat(found.doubtfulTitles, found.Rejected) {
		list.Rows = append(list.Rows, bulk.InvalidRow(row.Line, row.Text, causeOfRow(row.Cause)))
	}
	slices.SortStableFunc(list.Rows, func(a, b bulk.Row) int { return cmp.Compare(a.Line, b.Line) })
	list.Titles = found.Titles[len(found.doubtfulTitles):]
	return list, nil
}

func causeOfRow(err error) bulk.Cause {
	return cmp.Or(bulk.Cause(CauseOf(err)), bulk.Cause(site.ProblemOf(err)))
}
