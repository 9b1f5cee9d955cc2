package sieve

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	separators    = "\t,;|\x00" // the last stands for none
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
	return slices.ContainsFunc(row.cells, func(cell string) bool { return hasScheme(cell) || cell == firstWord(cell) && looksLikeAddress(cell) })
}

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
	if t, headBytes = byHeading(readings, f.field()); t != nil {
		return t, headBytes, nil
	}
	return f.byContent(readings)
}

// readSample leaves out empty rows and comments.
func (f *filtering) readSample(sample []byte, isWhole bool, separator byte) reading {
	r := reading{table: &table{filtering: f, separator: separator}}
	for at := 0; at < len(sample) && len(r.rows) < sampleRows; {
		length, err := r.rowLength(sample[at:], isWhole)
		if length == 0 && err == nil && len(r.rows) > 1 {
			break
		}
		if length == 0 {
			length = lineLength(sample[at:], true) // the start of a long row is better than nothing
		}
		row := sampleRow{text: sample[at : at+length], cells: r.cells(sample[at : at+length]), start: at}
		at += length
		if strings.Join(row.cells, "") != "" && !bytes.HasPrefix(row.text, []byte("# ")) {
			r.rows = append(r.rows, row)
		}
	}
	return r
}

// byHeading finds the header that has the field, under the separator that gives it the most cells.
func byHeading(readings []reading, field string) (chosen *table, headBytes int) {
	for _, r := range readings {
		for _, row := range r.rows[:min(len(r.rows), maxTitleLines+1)] {
			columns := columnsCalled(row.cells, field)
			// A heading such as page.link may look like an address, but a row with one is no title.
			if hasScheme(string(row.text)) || len(columns) == 0 && row.hasAddress() {
				break
			}
			// One cell under a separator is the reading with none, which comes last.
			if len(columns) == 0 || len(row.cells) == 1 && r.separator != 0 {
				continue
			}
			if chosen == nil || len(row.cells) > chosen.width {
				chosen, headBytes = r.table, row.start+len(row.text)
				chosen.columns, chosen.width, chosen.header = columns, len(row.cells), trim(row.text)
			}
			break
		}
	}
	return chosen, headBytes
}

func columnsCalled(headings []string, field string) (columns []int) {
	for i, heading := range headings {
		if strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(heading, "#")), field) {
			columns = append(columns, i)
		}
	}
	return columns
}

// byContent is for a file in which no column is called what was asked for.
func (f *filtering) byContent(readings []reading) (chosen *table, headBytes int, err error) {
	r := f.likeliest(readings)
	if len(r.rows) == 0 {
		r.columns = []int{0}
		return r.table, 0, nil
	}
	if len(r.rows) == 1 && !r.rows[0].hasAddress() && hasExtension(f.file.Name, ".csv", ".tsv") {
		r.columns, r.header = []int{0}, trim(r.rows[0].text) // all that filtering may leave
		return r.table, 0, nil
	}
	column, err := r.addressColumn()
	if err != nil {
		return nil, 0, err
	}
	r.columns = []int{column}
	first := slices.IndexFunc(r.rows, func(row sampleRow) bool {
		return row.hasAddress() || column < len(row.cells) && looksLikeAddress(row.cells[column])
	})
	if first > 0 && first <= maxTitleLines {
		headBytes, r.header = r.rows[first].start, trim(r.rows[first-1].text)
	}
	if headBytes > 0 && (first > 1 || r.width == 1) {
		f.note("all before its first address was taken for a header, and kept")
	}
	if r.width > 1 && f.Field == "" {
		f.note("no column is called %q, so column %d was judged, the only one with addresses", DefaultField, column+1)
	}
	return r.table, headBytes, nil
}

// isList is true if each line can be one whole URL, as the command exclude check would read it.
func (r reading) isList() bool {
	if hasExtension(r.file.Name, ".csv", ".tsv", ".psv") {
		return false
	}
	return !slices.ContainsFunc(r.rows, func(row sampleRow) bool {
		line := string(trim(row.text))
		return !strings.HasPrefix(line, "#") && (strings.ContainsAny(line, "\t\"") || !looksLikeAddress(line))
	})
}

// likeliest prefers a separator that gives most rows the same number of cells.
func (f *filtering) likeliest(readings []reading) reading {
	if whole := readings[len(readings)-1]; whole.isList() {
		whole.width = 1
		return whole
	}
	for _, r := range readings {
		rowsOfWidth := map[int]int{}
		for _, row := range r.rows {
			rowsOfWidth[len(row.cells)]++
		}
		for width, rows := range rowsOfWidth {
			if width > 1 && 2*rows > len(r.rows) {
				r.width = width
				return r
			}
		}
	}
	separator := byte(0)
	if hasExtension(f.file.Name, ".csv") {
		separator = ','
	}
	r := readings[strings.IndexByte(separators, separator)]
	r.width = 1
	return r
}

var errSeveralColumns = errors.New(`several columns hold addresses, and none is called "url"; name one with --field, by its heading or its number`)

func (r reading) addressColumn() (int, error) {
	if number, err := strconv.Atoi(r.Field); err == nil && number >= 1 && number <= r.width {
		return number - 1, nil
	}
	// A list has no columns to choose among, and may lie beside the files that the field is meant for.
	if r.Field != "" && r.width > 1 {
		return 0, fmt.Errorf("it has no column called %q", r.Field)
	}
	switch columns := r.columnsOfAddresses(); {
	case len(columns) == 1:
		return columns[0], nil
	case len(columns) > 1:
		return 0, errSeveralColumns
	case r.width > 1 && hasExtension(r.file.Name, ".csv", ".tsv"):
		return 0, errors.New(`no column is called "url" or holds addresses; name one with --field`)
	}
	return 0, errUnknownFormat
}

// columnsOfAddresses finds those in which at least half of the rows have one.
func (r reading) columnsOfAddresses() (columns []int) {
	for column := range r.width {
		addresses := 0
		for _, row := range r.rows {
			if column < len(row.cells) && looksLikeAddress(row.cells[column]) {
				addresses++
			}
		}
		if 2*addresses >= len(r.rows) {
			columns = append(columns, column)
		}
	}
	return columns
}

func hasScheme(text string) bool { return strings.Contains(text, "://") }

func firstWord(cell string) string {
	for word := range strings.FieldsSeq(cell) {
		return word
	}
	return ""
}

// looksLikeAddress is stricter than judging is, since it decides what a file is.
func looksLikeAddress(cell string) bool {
	word := firstWord(cell)
	u, err := parseAddress(word)
	if err != nil || strings.ContainsAny(word[:1], `<[{(`) {
		return false
	}
	return hasScheme(word) || !u.Private && !u.Site.HasUnknownEnding()
}
