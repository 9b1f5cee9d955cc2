package sieve

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A quoted cell may span lines, as in RFC 4180. Where quotes are not as they should be:
//   - One that does not end its cell, but has another on its line, is an ordinary byte.
//   - With tabs or bars, which most writers do not quote for, so is one whose lines read better as rows.
//   - Otherwise nobody can tell where the row ends, and the file fails.

// A stray quote must not make the rest of a file one record.
const maxQuotedBytes = maxRecordBytes / 4

type quoting int

const (
	unquoted quoting = iota
	closed
	unclosed  // it runs over the end of its line, and does not end as a cell must
	undecided // more data is needed
)

func (t *table) rowLength(data []byte, isLast bool) (int, error) {
	first := lineLength(data, isLast)
	if first == 0 || !t.hasLongCells() || bytes.IndexByte(data[:first], '"') < 0 {
		return first, nil
	}
	end, state := t.followQuotes(data, first, isLast)
	switch {
	case state == undecided:
		return 0, nil
	case state == closed && end > first && t.mayHaveStrayQuotes() && t.readsBetterAsRows(data[:end]):
		return first, nil
	case state == closed:
		return end, nil
	}
	next := lineLength(data[first:], isLast)
	if next == 0 && !isLast {
		return 0, nil
	}
	if t.mayHaveStrayQuotes() && (next == 0 || len(t.rowsIn(data[first:first+next])) > 0) {
		return first, nil
	}
	return 0, fmt.Errorf("it is cut off, or has a stray quote: a quoted cell never ends, in the row that starts with %.60q",
		data[:first])
}

func (t *table) hasLongCells() bool { return t.separator != 0 || hasExtension(t.file.Name, ".csv") }

func (t *table) mayHaveStrayQuotes() bool { return t.separator == '\t' || t.separator == '|' }

// followQuotes returns where the row ends, if its state is closed. end is that of its first line.
func (t *table) followQuotes(data []byte, end int, isLast bool) (int, quoting) {
	for at := 0; at < end; {
		length, state := t.quotedLength(data[at:], isLast)
		if state == undecided || state == unclosed {
			return 0, state
		}
		at += length
		if at >= end {
			rest := lineLength(data[at:], isLast)
			if rest == 0 && !isLast {
				return 0, undecided
			}
			end = at + rest
		}
		next := bytes.IndexByte(data[at:end], t.separator)
		if next < 0 {
			break
		}
		at += next + 1
	}
	return end, closed
}

func linesOf(text []byte) []string {
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
}

// readsBetterAsRows is true if every line is a row, or if some are and they make none together.
func (t *table) readsBetterAsRows(lines []byte) bool {
	rows := len(t.rowsIn(lines))
	return rows == len(linesOf(lines)) || rows > 0 && t.columns != nil && len(t.cells(lines)) != t.width
}

// rowsIn returns the address of each line that has one, and a row's width.
func (t *table) rowsIn(lines []byte) (addresses []string) {
	for _, line := range linesOf(lines) {
		cells := strings.Split(line, string(t.separator))
		switch {
		case t.columns == nil && len(cells) > 1: // while a file's shape is being found, any cell may be the address
			if at := slices.IndexFunc(cells, looksLikeAddress); at >= 0 {
				addresses = append(addresses, cells[at])
			}
		case t.columns != nil && len(cells) == t.width && looksLikeAddress(cells[t.columns[0]]):
			addresses = append(addresses, cells[t.columns[0]])
		}
	}
	return addresses
}

// judgeSwallowed is for lines that were taken for one row, but may not be.
func (t *table) judgeSwallowed(row []byte) verdict {
	isExcluded := func(address string) bool { return t.judge(address).fate == removed }
	if t.mayHaveStrayQuotes() && lineLength(row, true) < len(row) && slices.ContainsFunc(t.rowsIn(row), isExcluded) {
		return reject(errors.New("a quoted cell has a line that may be a row of its own, with an excluded address"))
	}
	return verdict{}
}

// quotedLength measures the cell that the data starts with, if its state is closed.
func (t *table) quotedLength(data []byte, isLast bool) (int, quoting) {
	opening := len(data) - len(bytes.TrimLeft(data, " "))
	if opening == len(data) || data[opening] != '"' {
		return 0, unquoted
	}
	for at := opening + 1; ; at++ {
		next := bytes.IndexByte(data[at:], '"')
		at += next + 1
		switch {
		case next < 0 && (isLast || len(data) > maxQuotedBytes):
			return 0, unclosed
		case next < 0, at == len(data) && !isLast:
			return 0, undecided
		case at == len(data), data[at] == t.separator, data[at] == '\r', data[at] == '\n':
			return at, closed
		case data[at] == '"':
		case bytes.ContainsAny(data[:at], "\r\n"):
			return 0, unclosed
		default:
			return 0, unquoted
		}
	}
}
