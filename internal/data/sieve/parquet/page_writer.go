package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func (c column) encodeDictionary(dictionary entries) (format.PageHeader, []byte, error) {
	header := format.PageHeader{Type: format.DictionaryPage}
	header.DictionaryPageHeader.Set(format.DictionaryPageHeader{NumValues: int32(dictionary.count), Encoding: format.Plain})
	return header, c.encodePlain(dictionary.values), nil
}

// encodePage writes version 1, which every reader knows.
func (c column) encodePage(page entries) (header format.PageHeader, body []byte, err error) {
	values, encoding := c.encodePlain(page.values), format.Plain
	if page.isIndexed {
		encoding = format.RLEDictionary
		values, err = encodeIndexes(page.values)
		if err != nil {
			return header, nil, err
		}
	}
	body, err = appendLevels(nil, page.repetition, c.maxRepetition)
	if err != nil {
		return header, nil, err
	}
	body, err = appendLevels(body, page.definitions, c.maxDefinition)
	if err != nil {
		return header, nil, err
	}
	header.Type = format.DataPage
	header.DataPageHeader.Set(format.DataPageHeader{
		NumValues: int32(page.count), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(page.count - c.present(&page))},
	})
	return header, append(body, values...), nil
}

func (c column) encodePlain(values []byte) []byte {
	if c.kind != format.Boolean {
		return values
	}
	packed := make([]byte, (len(values)+7)/8)
	for i, value := range values {
		packed[i/8] |= value & 1 << (i % 8)
	}
	return packed
}

func encodeIndexes(values []byte) ([]byte, error) {
	indexes := make([]int32, len(values)/indexBytes)
	for i := range indexes {
		indexes[i] = int32(indexAt(values[i*indexBytes:]))
	}
	return (&rle.DictionaryEncoding{}).EncodeInt32(nil, indexes)
}

func appendLevels(body []byte, levels []uint8, greatest uint8) ([]byte, error) {
	if greatest == 0 {
		return body, nil
	}
	runs, err := (&rle.Encoding{BitWidth: bits.Len8(greatest)}).EncodeLevels(nil, levels)
	return append(binary.LittleEndian.AppendUint32(body, uint32(len(runs))), runs...), err
}

// packPage completes the header, and returns it as it is written. Pages that had checksums get new ones.
func (c *chunk) packPage(header *format.PageHeader, body []byte) (front, packed []byte, err error) {
	packed, err = c.codec.pack(nil, body)
	if err != nil {
		return nil, nil, err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(packed))
	if c.pages[0].CRC != 0 {
		header.CRC = int32(crc32.ChecksumIEEE(packed))
	}
	front, err = thrift.Marshal(protocol, header)
	return front, packed, err
}
