package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// These decoders are told how many values to expect. The library's trust the counts
// inside a page, so one damaged byte could take all memory, and the other files with it.

func unsupported(encoding format.Encoding) error {
	return fmt.Errorf("its encoding %s is not supported here", encoding)
}

// asPlain spells values as a plain page does, but with a byte for each boolean.
func (c column) asPlain(data []byte, encoding format.Encoding, count int) ([]byte, error) {
	if int64(count)*int64(c.width) > maxPageBytes {
		return nil, errShortPage
	}
	isInteger := c.kind == format.Int32 || c.kind == format.Int64
	isBytes := c.kind == format.ByteArray || c.kind == format.FixedLenByteArray
	switch {
	case encoding == format.Plain && c.kind == format.Boolean:
		return decodeBooleans(data, count)
	case encoding == format.Plain:
		return data, nil
	case encoding == format.RLE && c.kind == format.Boolean:
		return decodeRuns(data[min(lengthBytes, len(data)):], 1, count, 1)
	case encoding == format.ByteStreamSplit && c.width > 0 && c.kind != format.Boolean:
		return joinStreams(data, c.width, count)
	case encoding == format.DeltaBinaryPacked && isInteger:
		values, _, err := decodeDeltas(data, count, c.width)
		return values, err
	case encoding == format.DeltaLengthByteArray && isBytes:
		return c.decodeSuffixes(data, make([]byte, count*lengthBytes))
	case encoding == format.DeltaByteArray && isBytes:
		shared, rest, err := decodeDeltas(data, count, lengthBytes)
		if err != nil {
			return nil, err
		}
		return c.decodeSuffixes(rest, shared)
	}
	return nil, unsupported(encoding)
}

// bitsAt reads the number at a place in a run of numbers of one width, lowest bit first. Bytes past the end count as 0.
func bitsAt(data []byte, width, place int) uint64 {
	start, shift := place*width/8, place*width%8
	var window [9]byte
	if start+len(window) <= len(data) {
		window = [9]byte(data[start:])
	} else {
		copy(window[:], data[min(start, len(data)):])
	}
	number := binary.LittleEndian.Uint64(window[:])>>shift | uint64(window[8])<<(64-shift)
	return number & (1<<width - 1)
}

func appendNumber(values []byte, number uint64, size int) []byte {
	switch size {
	case 1:
		return append(values, byte(number))
	case 4:
		return binary.LittleEndian.AppendUint32(values, uint32(number))
	}
	return binary.LittleEndian.AppendUint64(values, number)
}

func decodeBooleans(data []byte, count int) ([]byte, error) {
	if 8*len(data) < count {
		return nil, errShortPage
	}
	values := make([]byte, count)
	for i := range values {
		values[i] = data[i/8] >> (i % 8) & 1
	}
	return values, nil
}

// decodeRuns reads the hybrid of repeats and packed bits, into numbers of size bytes.
func decodeRuns(data []byte, width, count, size int) ([]byte, error) {
	values := make([]byte, 0, count*size)
	for left := count; left > 0; left = count - len(values)/size {
		header, headerBytes := binary.Uvarint(data)
		if headerBytes <= 0 {
			return nil, errShortPage
		}
		data = data[headerBytes:]
		length, isPacked := int(min(header>>1, maxPageValues)), header&1 == 1
		// A repeat is one number, read again and again.
		numbers, runBytes, step := min(length, left), (width+7)/8, 0
		if isPacked {
			numbers, runBytes, step = min(8*length, left), length*width, 1
		}
		if (max(1, numbers*step)*width+7)/8 > len(data) {
			return nil, errShortPage
		}
		number := bitsAt(data, width, 0)
		for i := range numbers {
			if isPacked {
				number = bitsAt(data, width, i)
			}
			values = appendNumber(values, number, size)
		}
		data = data[min(runBytes, len(data)):]
	}
	return values, nil
}

// joinStreams takes values of any width, which the library does not.
func joinStreams(data []byte, width, count int) ([]byte, error) {
	if len(data) != width*count {
		return nil, errShortPage
	}
	values := make([]byte, len(data))
	for stream := range width {
		for i, b := range data[stream*count : (stream+1)*count] {
			values[i*width+stream] = b
		}
	}
	return values, nil
}

// cursor reads from a page until something is missing.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) take(length int) []byte {
	if length < 0 || length > len(c.data) {
		c.failed = true
		return nil
	}
	taken := c.data[:length]
	c.data = c.data[length:]
	return taken
}

func (c *cursor) unsigned() uint64 {
	number, length := binary.Uvarint(c.data)
	c.failed = c.failed || length <= 0
	c.take(length)
	return number
}

// signed wraps around, as the sums of deltas must.
func (c *cursor) signed() uint64 {
	zigzag := c.unsigned()
	return zigzag>>1 ^ -(zigzag & 1)
}

// decodeDeltas reads DELTA_BINARY_PACKED into numbers of size bytes, and returns what follows it.
func decodeDeltas(data []byte, count, size int) (values, rest []byte, err error) {
	c := cursor{data: data}
	perBlock, miniblocks, declared, number := c.unsigned(), c.unsigned(), c.unsigned(), c.signed()
	if c.failed || declared != uint64(count) || perBlock > maxPageValues || miniblocks == 0 || perBlock < miniblocks {
		return nil, nil, errShortPage
	}
	perMiniblock := int(perBlock / miniblocks)
	values = appendNumber(make([]byte, 0, count*size), number, size)
	for left := count - 1; left > 0 && !c.failed; {
		least := c.signed()
		for _, width := range c.take(int(miniblocks)) {
			if left == 0 {
				break
			}
			packed := c.take(perMiniblock * int(width) / 8)
			if c.failed || width > 64 {
				return nil, nil, errShortPage
			}
			for i := range min(perMiniblock, left) {
				number += least + bitsAt(packed, int(width), i)
				values = appendNumber(values, number, size)
			}
			left -= min(perMiniblock, left)
		}
	}
	if c.failed {
		return nil, nil, errShortPage
	}
	return values, c.data, nil
}

// decodeSuffixes reads DELTA_LENGTH_BYTE_ARRAY. shared says how much of the value before it each one starts with.
func (c column) decodeSuffixes(data, shared []byte) ([]byte, error) {
	lengths, suffixes, err := decodeDeltas(data, len(shared)/lengthBytes, lengthBytes)
	if err != nil {
		return nil, err
	}
	values := make([]byte, 0, len(suffixes)+len(lengths))
	var last []byte
	for at := 0; at < len(shared); at += lengthBytes {
		prefix, suffix := int(binary.LittleEndian.Uint32(shared[at:])), int(binary.LittleEndian.Uint32(lengths[at:]))
		if prefix > len(last) || suffix > len(suffixes) || len(values) > maxPageBytes || c.width > 0 && prefix+suffix != c.width {
			return nil, errShortPage
		}
		if c.width == 0 {
			values = binary.LittleEndian.AppendUint32(values, uint32(prefix+suffix))
		}
		values = append(append(values, last[:prefix]...), suffixes[:suffix]...)
		last, suffixes = values[len(values)-prefix-suffix:], suffixes[suffix:]
	}
	return values, nil
}
