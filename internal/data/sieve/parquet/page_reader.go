package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// indexBytes is the width of a place in the dictionary, once it is decoded.
const indexBytes = 4

func indexAt(values []byte) uint32 { return binary.LittleEndian.Uint32(values) }

var (
	errShortPage = damaged("a page ends before its values do")
	errRowCount  = damaged("it has another number of rows than its row group")
)

// entries are values with their levels. A list of levels is empty where the column has no need of it.
type entries struct {
	count                   int
	repetition, definitions []uint8
	// values leaves out nulls. They are spelt as in a plain page, or are places in the dictionary.
	values    []byte
	isIndexed bool
}

// piece is as much of one row as lies in one page.
type piece struct {
	entries
	row int64
}

func (e *entries) startsRow() bool { return len(e.repetition) == 0 || e.repetition[0] == 0 }

// present counts those that are not null.
func (c column) present(e *entries) int {
	if c.maxDefinition == 0 {
		return e.count
	}
	return bytes.Count(e.definitions, []byte{c.maxDefinition})
}

// eachPiece takes the chunk's pages, or the first of them. A piece is only good until visit returns.
func (c *chunk) eachPiece(pages []storedPage, visit func(piece) error) error {
	row := int64(-1)
	for i := range pages {
		rest, err := c.decodePage(&pages[i])
		if err != nil {
			return err
		}
		for rest.count > 0 {
			if rest.startsRow() {
				row++
			}
			if row < 0 || row >= c.rows {
				return errRowCount
			}
			first, fits := c.cutRow(&rest)
			if !fits {
				return errShortPage
			}
			if err := visit(piece{first, row}); err != nil {
				return err
			}
		}
	}
	if len(pages) == len(c.pages) && row+1 != c.rows {
		return errRowCount
	}
	return nil
}

// cutRow takes the first row's entries off the rest.
func (c *chunk) cutRow(rest *entries) (first entries, fits bool) {
	first = entries{count: 1, isIndexed: rest.isIndexed}
	if c.maxRepetition > 0 {
		first.count = 1 + bytes.IndexByte(rest.repetition[1:], 0)
		if first.count == 0 {
			first.count = rest.count
		}
		first.repetition, rest.repetition = rest.repetition[:first.count], rest.repetition[first.count:]
	}
	if c.maxDefinition > 0 {
		first.definitions, rest.definitions = rest.definitions[:first.count], rest.definitions[first.count:]
	}
	width := c.width
	if rest.isIndexed {
		width = indexBytes
	}
	length, fits := lengthOfValues(rest.values, width, c.present(&first))
	if !fits {
		return first, false
	}
	first.values, rest.values = rest.values[:length], rest.values[length:]
	rest.count -= first.count
	return first, true
}

func (c *chunk) decodePage(page *storedPage) (entries, error) {
	e := entries{count: page.count(), isIndexed: page.isIndexed()}
	body, err := c.readBody(page, c.packed, c.unpacked)
	if err != nil {
		return e, err
	}
	first, second := page.DataPageHeader.V, page.DataPageHeaderV2.V
	e.repetition, body, err = page.cutLevels(body, c.maxRepetition, first.RepetitionLevelEncoding, second.RepetitionLevelsByteLength)
	if err != nil {
		return e, err
	}
	e.definitions, body, err = page.cutLevels(body, c.maxDefinition, first.DefinitionLevelEncoding, second.DefinitionLevelsByteLength)
	if err != nil || c.present(&e) == 0 {
		return e, err
	}
	if e.isIndexed {
		e.values, err = c.decodeIndexes(body, c.present(&e))
		return e, err
	}
	e.values, err = c.asPlain(body, page.encoding(), c.present(&e))
	return e, err
}

// cutLevels takes one list of levels off a page's body. A version 1 page gives their encoding, and version 2 their length.
func (p *storedPage) cutLevels(body []byte, greatest uint8, encoding format.Encoding, length int32) (levels []uint8, rest []byte, err error) {
	if p.Type == format.DataPage && greatest > 0 {
		if encoding != format.RLE {
			return nil, nil, unsupported(encoding)
		}
		if len(body) < lengthBytes {
			return nil, nil, errShortPage
		}
		length, body = int32(binary.LittleEndian.Uint32(body)), body[lengthBytes:]
	}
	if length < 0 || int(length) > len(body) {
		return nil, nil, errShortPage
	}
	if greatest == 0 {
		return nil, body[length:], nil
	}
	levels, err = decodeRuns(body[:length], bits.Len8(greatest), p.count(), 1)
	if len(levels) > 0 && slices.Max(levels) > greatest {
		err = damaged("a level is deeper than the schema")
	}
	return levels, body[length:], err
}

func (c *chunk) decodeIndexes(body []byte, count int) ([]byte, error) {
	if len(body) == 0 || body[0] > 8*indexBytes {
		return nil, errShortPage
	}
	indexes, err := decodeRuns(body[1:], int(body[0]), count, indexBytes)
	for at := 0; at < len(indexes); at += indexBytes {
		if int64(indexAt(indexes[at:])) >= int64(len(c.dictionary)) {
			return nil, damaged("a value is not in the dictionary")
		}
	}
	return indexes, err
}
