package sieve

import (
	"bytes"
	"errors"
	"strings"
)

// table filters CSV, TSV, and URL lists, which have no separator.
type table struct {
	*filtering
	separator byte
	// columns hold the address. width is how many cells a row usually has.
	columns []int
	width   int
	// header is empty if there is none.
	header []byte
}

// rowLength follows RFC 4180, so a quoted cell may span lines. A quote that does not close its cell is an ordinary byte.
func (t *table) rowLength(data []byte, isLast bool) int {
	first := lineLength(data, isLast)
	if first == 0 || t.separator == 0 || bytes.IndexByte(data[:first], '"') < 0 {
		return first
	}
	end := first
	for at := 0; at < end; {
		length, isKnown := t.quotedLength(data[at:], isLast)
		if !isKnown {
			return 0
		}
		if at += length; at >= end && length > 0 {
			rest := lineLength(data[at:], isLast)
			if rest == 0 && !isLast {
				return 0
			}
			end = at + rest
		}
		next := bytes.IndexByte(data[at:end], t.separator)
		if next < 0 {
			break
		}
		at += next + 1
	}
	if end > first && t.separator == '\t' && t.isRow(data[:first]) && t.isRow(lastLine(data[:end])) {
		return first // most TSV has no quoting, so these are two rows that each have a stray quote
	}
	return end
}

func lastLine(lines []byte) []byte {
	lines = bytes.TrimRight(lines, "\r\n")
	return lines[bytes.LastIndexAny(lines, "\r\n")+1:]
}

func (t *table) isRow(line []byte) bool {
	cells := strings.Split(string(line), string(t.separator))
	return len(cells) == t.width && len(t.columns) > 0 && t.columns[0] < len(cells) && looksLikeAddress(cells[t.columns[0]])
}

// A stray quote must not make the rest of a file one record.
const maxQuotedBytes = maxRecordBytes / 4

// quotedLength is 0 unless the data starts with a quoted cell. isKnown is false if more data is needed to tell.
func (t *table) quotedLength(data []byte, isLast bool) (length int, isKnown bool) {
	opening := len(data) - len(bytes.TrimLeft(data, " "))
	if opening == len(data) || data[opening] != '"' {
		return 0, true
	}
	for at := opening + 1; ; at++ {
		next := bytes.IndexByte(data[at:], '"')
		if next < 0 {
			return 0, isLast || len(data) > maxQuotedBytes
		}
		at += next + 1
		switch {
		case at == len(data):
			return at, isLast
		case data[at] == t.separator, data[at] == '\r', data[at] == '\n':
			return at, true
		case data[at] != '"':
			return 0, true
		}
	}
}

// cells returns a row's cells without their quotes.
func (t *table) cells(row []byte) (cells []string) {
	row = bytes.TrimRight(bytes.TrimPrefix(row, []byte(byteOrderMark)), "\r\n")
	for {
		length, _ := t.quotedLength(row, true)
		isQuoted := length > 0
		if !isQuoted {
			length = bytes.IndexByte(row, t.separator)
		}
		if length < 0 || t.separator == 0 && !isQuoted {
			length = len(row)
		}
		cell := string(bytes.TrimSpace(row[:length]))
		if isQuoted {
			cell = strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
		}
		cells = append(cells, cell)
		if length == len(row) {
			return cells
		}
		row = row[length+1:]
	}
}

var errShortRow = errors.New("the row ends before the column with the address")

func (t *table) judgeRow(row []byte) ([]byte, verdict) {
	text := trim(row)
	if len(bytes.Trim(text, "\",;|\t \x1a")) == 0 || bytes.Equal(text, t.header) {
		return row, verdict{fate: passed}
	}
	cells := t.cells(row)
	var v verdict
	for _, column := range t.columns {
		if column >= len(cells) {
			v = v.or(reject(errShortRow))
			continue
		}
		v = v.or(t.judgeCell(cells[column])).or(t.judgeRunningOn(cells, column))
	}
	if v.fate == rejected && text[0] == '#' && (t.separator == 0 || len(cells) != t.width) {
		return row, verdict{fate: passed}
	}
	return row, v
}

// judgeCell also reads each word by itself, since a list may have a note or a second address after the first.
func (t *table) judgeCell(cell string) verdict {
	v := t.judge(cell)
	if !strings.ContainsAny(cell, " \t\r\n") || strings.HasPrefix(cell, "#") {
		return v
	}
	words := strings.Fields(cell)
	if v.fate == rejected && t.separator == 0 && len(words) > 0 {
		v = t.judge(words[0])
	}
	for i, word := range words {
		if i == 0 || strings.Contains(word, "://") {
			v = v.or(t.judgeOtherReading(word))
		}
	}
	return v
}

// judgeRunningOn is for an address with a separator in it that nobody has quoted.
func (t *table) judgeRunningOn(cells []string, column int) (v verdict) {
	const mostPieces = 32
	spare := len(cells) - t.width
	if len(t.header) == 0 && t.separator != '\t' {
		spare = len(cells) // the width is only a guess
	}
	for end := column + 2; end <= min(len(cells), column+1+min(spare, mostPieces)); end++ {
		v = v.or(t.judgeOtherReading(strings.Join(cells[column:end], string(t.separator))))
	}
	return v
}
