package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	maxFooterBytes = 64 << 20
	maxListItems   = 1 << 20
)

var (
	protocol     = &thrift.CompactProtocol{}
	errEncrypted = errors.New("it is encrypted")
)

type footer struct {
	format.FileMetaData
	// front is the version and the schema as they were written, so that types that the library does not know survive.
	front   []byte
	columns []column
	// start is where the pages end.
	start int64
}

// wary refuses a list that its input could not hold, which the library would allocate.
type wary struct {
	thrift.BytesReader
	size int
}

func (w wary) ReadList() (thrift.List, error) {
	list, err := w.BytesReader.ReadList()
	if err == nil && (list.Size < 0 || int(list.Size) > min(w.size-w.BytesRead(), maxListItems)) {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

func newReader(data []byte) wary {
	return wary{protocol.NewReaderFromBytes(data), len(data)}
}

// decode turns the library's panics on damaged input into errors.
func decode[Value any](input wary, into *Value) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return thrift.NewDecoder(input).Decode(into)
}

func readFooter(file io.ReaderAt, size int64) (*footer, error) {
	tail := make([]byte, lengthBytes+len(magic))
	if size < int64(len(magic)+len(tail)) {
		return nil, io.ErrUnexpectedEOF
	}
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	start := size - int64(len(tail)) - length
	switch ending := string(tail[lengthBytes:]); {
	case ending == encryptedMagic:
		return nil, errEncrypted
	case ending != magic:
		return nil, fmt.Errorf("no Parquet footer: %w", io.ErrUnexpectedEOF)
	case start < int64(len(magic)):
		return nil, damaged("its footer is longer than the file")
	case length > maxFooterBytes:
		return nil, fmt.Errorf("its footer is longer than %d MiB", maxFooterBytes>>20)
	}
	data := make([]byte, length)
	if _, err := file.ReadAt(data, start); err != nil {
		return nil, err
	}
	f := &footer{start: start}
	return f, f.parse(data)
}

func (f *footer) parse(data []byte) (err error) {
	if err := decode(newReader(data), &f.FileMetaData); err != nil {
		return damaged("its footer cannot be read")
	}
	if f.EncryptionAlgorithm.Value != nil {
		return errEncrypted
	}
	f.front, err = frontOf(data)
	if err != nil {
		return err
	}
	if len(f.Schema) == 0 {
		return damaged("it has no schema")
	}
	if _, err := f.addColumns(column{}, f.Schema[0].NumChildren.V, f.Schema[1:], 0); err != nil {
		return err
	}
	for _, group := range f.RowGroups {
		if len(group.Columns) != len(f.columns) || group.NumRows < 0 {
			return damaged("a row group does not fit the schema")
		}
	}
	return nil
}

// In Thrift's compact form, a field starts with a byte for the step from the last field's number, and its type.
const nextInt32, nextInt64, nextList = 0x15, 0x16, 0x19

func frontOf(data []byte) ([]byte, error) {
	_, versionBytes := binary.Uvarint(data[min(1, len(data)):])
	schemaStart := 1 + versionBytes + 1
	if versionBytes <= 0 || schemaStart > len(data) || data[0] != nextInt32 || data[schemaStart-1] != nextList {
		return nil, damaged("its footer does not start with a version and a schema")
	}
	input := newReader(data[schemaStart:])
	if err := decode(input, new([]format.SchemaElement)); err != nil {
		return nil, damaged("its schema cannot be read")
	}
	return data[:schemaStart+input.BytesRead()], nil
}

// back is the fields of a footer after the schema.
type back struct {
	NumRows          int64                `thrift:"3,required"`
	RowGroups        []format.RowGroup    `thrift:"4,required"`
	KeyValueMetadata []format.KeyValue    `thrift:"5,optional"`
	CreatedBy        string               `thrift:"6,optional"`
	ColumnOrders     []format.ColumnOrder `thrift:"7,optional"`
}

// encodeWith returns the end of a file that has these row groups, and is otherwise the same.
func (f *footer) encodeWith(groups []*format.RowGroup) ([]byte, error) {
	rest := back{RowGroups: []format.RowGroup{}, KeyValueMetadata: f.KeyValueMetadata, CreatedBy: f.CreatedBy}
	for range f.ColumnOrders {
		rest.ColumnOrders = append(rest.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for i, group := range groups {
		for _, chunk := range group.Columns {
			group.TotalByteSize += chunk.MetaData.TotalUncompressedSize
			group.TotalCompressedSize += chunk.MetaData.TotalCompressedSize
		}
		group.Ordinal, group.FileOffset = int16(i), startOf(&group.Columns[0].MetaData)
		rest.NumRows += group.NumRows
		rest.RowGroups = append(rest.RowGroups, *group)
	}
	encoded, err := thrift.Marshal(protocol, &rest)
	if err != nil {
		return nil, err
	}
	encoded[0] = nextInt64 // it now follows the schema
	whole := slices.Concat(f.front, encoded)
	return append(binary.LittleEndian.AppendUint32(whole, uint32(len(whole))), magic...), nil
}

// hasUsualOrder is false where the statistics of a column follow an order that the library cannot write again.
func (f *footer) hasUsualOrder(column int) bool {
	return column >= len(f.ColumnOrders) || f.ColumnOrders[column].Value != nil
}

// The usual range, which has no name and counts the rows from 0, means nothing.
var (
	pandasRange = regexp.MustCompile(`\{"kind": "range",[^}]*\}`)
	usualRange  = regexp.MustCompile(`"name": null, "start": 0, "stop": \d+, "step": 1\}`)
)

func (f *footer) hasRangeIndex() bool {
	return slices.ContainsFunc(f.KeyValueMetadata, func(entry format.KeyValue) bool {
		index := pandasRange.FindString(entry.Value)
		return entry.Key == "pandas" && index != "" && !usualRange.MatchString(index)
	})
}
