package sieve

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/process"
)

const (
	blockBytes     = 1 << 20
	maxRecordBytes = 64 << 20
)

// recordMeasure gives the length of the first record with its line end, or 0 if more data is needed.
type recordMeasure func(data []byte, isLast bool) (int, error)

func oneLine(data []byte, isLast bool) (int, error) { return lineLength(data, isLast), nil }

// recordJudge may shorten the record in place, and returns it.
type recordJudge func(record []byte) ([]byte, verdict)

// layout is how one file of text is cut into records and judged.
type layout struct {
	// headBytes at the start are copied as they are.
	headBytes    int
	recordLength recordMeasure
	// judge is called from several goroutines.
	judge recordJudge
	// finish may be nil.
	finish func()
}

func (f *filtering) filterText(c *content) error {
	shape, err := f.layoutOf(c)
	if err != nil {
		return err
	}
	packer, err := f.pack(c.compression)
	if err != nil {
		return err
	}
	var out io.Writer = packer
	if c.utf16 != nil {
		out = c.utf16.NewEncoder().Writer(packer)
	}
	err = f.copyRecords(c, out, shape)
	if shape.finish != nil {
		shape.finish()
	}
	return cmp.Or(err, packer.Close())
}

func (f *filtering) layoutOf(c *content) (shape layout, err error) {
	sample := bytes.TrimPrefix(c.sample, []byte(byteOrderMark))
	switch c.format {
	case JSONLines:
		shape, err = f.jsonLayout(sample)
	case Index:
		shape, err = f.indexLayout(sample)
	default:
		shape, err = f.tableLayout(sample, c.isWhole)
	}
	shape.headBytes += len(c.sample) - len(sample)
	return shape, err
}

func (f *filtering) copyRecords(c *content, out io.Writer, shape layout) error {
	if _, err := io.CopyN(out, c, int64(shape.headBytes)); err != nil {
		return err
	}
	line := 1 + int64(bytes.Count(c.sample[:shape.headBytes], []byte("\n")))
	finish := func(b *block, staying []byte) error {
		defer b.recycle()
		for _, r := range b.records {
			f.count(r.verdict, "line", line)
			line += int64(r.lines)
		}
		_, err := out.Write(staying)
		return err
	}
	blocks := blockReader{input: c, recordLength: shape.recordLength}
	queue := process.NewOrderedQueue(f.Workers)
	for !blocks.ended {
		b, err := blocks.next()
		if err == nil {
			err = queue.Add(func() process.Finish {
				staying := b.sift(shape.judge)
				return func() error { return finish(b, staying) }
			})
		}
		if err != nil {
			return cmp.Or(queue.Close(), err)
		}
	}
	return queue.Close()
}

// block is some whole records.
type block struct {
	data    []byte
	records []textRecord
}

type textRecord struct {
	length, lines int
	verdict       verdict
}

var spareBlocks = sync.Pool{New: func() any { return &block{data: make([]byte, blockBytes)} }}

func (b *block) recycle() {
	if cap(b.data) == blockBytes {
		spareBlocks.Put(b)
	}
}

// sift moves the records that stay to the front, and returns them.
func (b *block) sift(judge recordJudge) []byte {
	staying, rest := b.data[:0], b.data
	for i := range b.records {
		r := &b.records[i]
		text := rest[:r.length]
		rest = rest[r.length:]
		r.lines = max(1, bytes.Count(text, []byte("\n")))
		text, r.verdict = judge(text)
		if r.verdict.stays() {
			staying = append(staying, text...)
		}
	}
	return staying
}

type blockReader struct {
	input        io.Reader
	recordLength recordMeasure
	// isLive hands lines on as they come, without waiting for a full block.
	isLive bool
	// begun is the start of a record whose end was not in the last block.
	begun []byte
	ended bool
}

func (r *blockReader) next() (*block, error) {
	if len(r.begun) > maxRecordBytes {
		return nil, fmt.Errorf("a record is longer than %d MiB", maxRecordBytes>>20)
	}
	b, _ := spareBlocks.Get().(*block)
	b.data, b.records = b.data[:blockBytes], b.records[:0]
	if len(r.begun) > blockBytes/2 {
		b.data = make([]byte, min(2*len(r.begun), maxRecordBytes+1))
	}
	filled := copy(b.data, r.begun)
	// Not io.ReadFull, which gives a short input the same error as one that is cut off.
	for filled < len(b.data) && !r.ended {
		count, err := r.input.Read(b.data[filled:])
		filled += count
		r.ended = errors.Is(err, io.EOF)
		if err != nil && !r.ended {
			return nil, err
		}
		if r.isLive && bytes.ContainsAny(b.data[filled-count:filled], "\r\n") {
			break
		}
	}
	rest := b.data[:filled]
	for len(rest) > 0 {
		length, err := r.recordLength(rest, r.ended)
		if err != nil {
			return nil, err
		}
		if length == 0 {
			break
		}
		b.records, rest = append(b.records, textRecord{length: length}), rest[length:]
	}
	r.begun = append(r.begun[:0], rest...)
	return b, nil
}

// lineLength takes LF, CRLF or CR for the end of a line, and includes it. It is 0 if more data is needed.
func lineLength(data []byte, isLast bool) int {
	// In pieces, or a file without LF would be searched to its end for every line.
	const piece = 4096
	for from := 0; from < len(data); from += piece {
		part := data[from:min(from+piece, len(data))]
		feed := bytes.IndexByte(part, '\n')
		if feed >= 0 {
			part = part[:feed]
		}
		if carriage := bytes.IndexByte(part, '\r'); carriage >= 0 {
			return afterCarriageReturn(data, from+carriage+1, isLast)
		}
		if feed >= 0 {
			return from + feed + 1
		}
	}
	if isLast {
		return len(data)
	}
	return 0
}

func afterCarriageReturn(data []byte, end int, isLast bool) int {
	switch {
	case end == len(data) && !isLast:
		return 0
	case end < len(data) && data[end] == '\n':
		return end + 1
	}
	return end
}

// trim also drops the byte-order marks that joined files have in the middle.
func trim(line []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
}
