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
	columns        []int
	width          int
	isWidthGuessed bool
	// header is empty if there is none. headBytes is its length with any title above it.
	header    []byte
	headBytes int
}

// cells returns a row's cells without their quotes.
func (t *table) cells(row []byte) (cells []string) {
	row = bytes.TrimRight(bytes.TrimPrefix(row, []byte(byteOrderMark)), "\r\n")
	for {
		length, state := t.quotedLength(row, true)
		isQuoted := state == closed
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

func (t *table) judgeRow(row []byte) ([]byte, verdict) {
	text := trim(row)
	if len(bytes.Trim(text, "\",;|\t \x1a")) == 0 || bytes.Equal(text, t.header) {
		return row, verdict{fate: passed}
	}
	cells := t.cells(row)
	v := t.judgeSwallowed(row)
	for _, column := range t.columns {
		if column >= len(cells) {
			v = v.or(reject(errors.New("the row ends before the column with the address")))
			continue
		}
		v = v.or(t.judgeCell(cells[column])).or(t.judgeRunningOn(cells, column))
	}
	if v.fate == rejected && text[0] == '#' && (t.columns[0] == 0 || len(cells) == 1) {
		return row, verdict{fate: passed}
	}
	return row, v
}

func (t *table) judgeCell(cell string) verdict {
	if t.separator == 0 {
		return t.judgeListLine(cell)
	}
	return t.judgeField(cell)
}

// judgeRunningOn is for an address with a separator in it that nobody has quoted.
func (t *table) judgeRunningOn(cells []string, column int) (v verdict) {
	const mostPieces = 32
	spare := len(cells) - t.width
	if t.isWidthGuessed && t.separator != '\t' {
		spare = len(cells)
	}
	for end := column + 2; end <= min(len(cells), column+1+min(spare, mostPieces)); end++ {
		v = v.or(t.judgeOtherReading(strings.Join(cells[column:end], string(t.separator))))
	}
	return v
}
