package sieve

import (
	"bytes"
	"slices"
	"strings"
)

const (
	separators    = "\t;|,\x00" // the likelier first, since numbers and URLs have commas too; the last stands for none
	maxTitleLines = 10
	sampleRows    = 100
)

// sampleRow is a row near a file's start, under one separator.
type sampleRow struct {
	text  []byte
	cells []string
	// start is where in the file it begins.
	start int
}

// hasAddress is true of a row that cannot be a title or a header.
func (row sampleRow) hasAddress() bool {
	return slices.ContainsFunc(row.cells, func(cell string) bool {
		return hasScheme(cell) || cell == firstWord(cell) && looksLikeAddress(cell)
	})
}

func (row sampleRow) isComment() bool { return bytes.HasPrefix(trim(row.text), []byte("#")) }

// reading is the start of a file as one separator cuts it.
type reading struct {
	*table
	rows []sampleRow
}

func (f *filtering) tableLayout(sample []byte, isWhole bool) (layout, error) {
	t, headBytes, err := f.tableOf(sample, isWhole)
	if err != nil {
		return layout{}, err
	}
	return layout{headBytes: headBytes, recordLength: t.rowLength, judge: t.judgeRow}, nil
}

func (f *filtering) tableOf(sample []byte, isWhole bool) (t *table, headBytes int, err error) {
	readings := make([]reading, len(separators))
	for i := range readings {
		readings[i] = f.readSample(sample, isWhole, separators[i])
	}
	t, headBytes = byHeading(readings, f.field())
	if t != nil {
		return t, headBytes, nil
	}
	return f.byContent(readings)
}

// readSample leaves out empty rows.
func (f *filtering) readSample(sample []byte, isWhole bool, separator byte) reading {
	r := reading{table: &table{filtering: f, separator: separator}}
	for at := 0; at < len(sample) && len(r.rows) < sampleRows; {
		length, err := r.rowLength(sample[at:], isWhole)
		runsPastSample := length == 0 && err == nil
		if runsPastSample && len(r.rows) > 1 {
			break
		}
		if length == 0 {
			length = lineLength(sample[at:], true) // the start of a long row is better than nothing
		}
		row := sampleRow{text: sample[at : at+length], cells: r.cells(sample[at : at+length]), start: at}
		at += length
		if strings.Join(row.cells, "") != "" {
			r.rows = append(r.rows, row)
		}
		if runsPastSample {
			break
		}
	}
	return r
}

// byHeading finds the header that has the field, under the separator that gives it the most cells.
func byHeading(readings []reading, field string) (chosen *table, headBytes int) {
	for _, r := range readings {
		at := r.findHeader(field)
		if at < 0 || chosen != nil && len(r.rows[at].cells) <= chosen.width {
			continue
		}
		header := r.rows[at]
		chosen, headBytes = r.table, header.start+len(header.text)
		chosen.columns, chosen.width, chosen.header = columnsCalled(header.cells, field), len(header.cells), trim(header.text)
		// A line above it that has an address is judged like a row.
		if first := slices.IndexFunc(r.rows[:at], sampleRow.hasAddress); first >= 0 {
			headBytes = r.rows[first].start
		}
	}
	return chosen, headBytes
}

// findHeader returns -1 if there is none.
func (r reading) findHeader(field string) int {
	for i, row := range r.rows[:min(len(r.rows), maxTitleLines+1)] {
		switch {
		case len(columnsCalled(row.cells, field)) == 0, hasScheme(string(row.text)):
		case len(row.cells) == 1 && (r.separator != 0 || slices.ContainsFunc(r.rows[:i], sampleRow.hasAddress)): // a stray word
		case row.isComment() && i+1 < len(r.rows) && len(r.rows[i+1].cells) != len(row.cells):
		default:
			return i
		}
	}
	return -1
}

func columnsCalled(headings []string, field string) (columns []int) {
	for i, heading := range headings {
		if strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(heading, "#")), field) {
			columns = append(columns, i)
		}
	}
	return columns
}
