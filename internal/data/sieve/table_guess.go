package sieve

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// byContent is for a file in which no column is called what was asked for.
func (f *filtering) byContent(readings []reading) (chosen *table, headBytes int, err error) {
	for i := range readings {
		readings[i].rows = slices.DeleteFunc(readings[i].rows, sampleRow.isComment)
	}
	r := f.likeliest(readings)
	r.columns, r.isWidthGuessed = []int{0}, true
	if len(r.rows) == 0 {
		return r.table, 0, nil
	}
	if len(r.rows) == 1 && !r.rows[0].hasAddress() && hasExtension(f.file.Name, ".csv", ".tsv") {
		r.header = trim(r.rows[0].text) // all that filtering may leave
		return r.table, 0, nil
	}
	column, err := r.addressColumn()
	if err != nil {
		return nil, 0, err
	}
	r.columns = []int{column}
	if r.width > 1 && f.Field == "" {
		f.note("no column is called %q, so column %d was judged, the only one with addresses in its first rows", DefaultField, column+1)
	}
	return r.table, r.takeHeader(), nil
}

// takeHeader returns the length of a header and any title above it.
func (r reading) takeHeader() int {
	for i, row := range r.rows[:min(len(r.rows), maxTitleLines)] {
		if row.hasAddress() || r.columns[0] < len(row.cells) && looksLikeAddress(row.cells[r.columns[0]]) {
			break
		}
		if len(row.cells) < r.width && i+1 < len(r.rows) && !r.rows[i+1].hasAddress() {
			continue
		}
		r.header, r.isWidthGuessed = trim(row.text), len(row.cells) != r.width
		if i > 0 || r.width == 1 {
			r.note("%.60q and all above it were taken for a header, and kept", r.header)
		}
		return row.start + len(row.text)
	}
	return 0
}

// likeliest prefers the separator that gives most rows the same number of cells.
func (f *filtering) likeliest(readings []reading) reading {
	whole := readings[len(readings)-1]
	best, agreeing := whole, 0
	if hasExtension(f.file.Name, ".csv") {
		best = readings[strings.IndexByte(separators, ',')]
	}
	width := 1
	for _, r := range readings {
		if usual, rows := r.usualWidth(); rows > agreeing {
			best, width, agreeing = r, usual, rows
		}
	}
	if (agreeing < len(best.rows) || agreeing == 1) && whole.isList() {
		best, width = whole, 1
	}
	best.width = width
	return best
}

// usualWidth returns 0 rows unless at least half have one width above 1. Of two, it takes the first.
func (r reading) usualWidth() (width, rows int) {
	rowsOfWidth := map[int]int{}
	for _, row := range r.rows {
		cells := len(row.cells)
		rowsOfWidth[cells]++
		if cells > 1 && rowsOfWidth[cells] > rows && 2*rowsOfWidth[cells] >= len(r.rows) {
			width, rows = cells, rowsOfWidth[cells]
		}
	}
	return width, rows
}

// isList is true if each line after a title can be one whole URL, as the command exclude check would read it.
func (r reading) isList() bool {
	if hasExtension(r.file.Name, ".csv", ".tsv", ".psv") {
		return false
	}
	for i, row := range r.rows {
		line := string(trim(row.text))
		isTitle := i == 0 && !strings.ContainsAny(line, separators)
		if !isTitle && (strings.ContainsAny(line, "\t\"") || !looksLikeAddress(line)) {
			return false
		}
	}
	return true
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
	var columns []int
	for column := range r.width {
		if r.holdsAddresses(column) {
			columns = append(columns, column)
		}
	}
	switch {
	case len(columns) == 1:
		return columns[0], nil
	case len(columns) > 1:
		return 0, errSeveralColumns
	case r.width > 1 && hasExtension(r.file.Name, ".csv", ".tsv"):
		return 0, errors.New(`no column is called "url" or holds addresses; name one with --field`)
	}
	return 0, errUnknownFormat
}

// holdsAddresses asks for a third of the cells that are filled, since real columns have gaps and litter.
func (r reading) holdsAddresses(column int) bool {
	filled, addresses := 0, 0
	for _, row := range r.rows {
		if column >= len(row.cells) || row.cells[column] == "" {
			continue
		}
		filled++
		if looksLikeAddress(row.cells[column]) {
			addresses++
		}
	}
	return addresses > 0 && 3*addresses >= filled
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
