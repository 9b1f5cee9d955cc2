package sieve

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
)

const warcBufferBytes = 256 << 10

// warcCopy filters one WARC.
type warcCopy struct {
	*ties
	headerBuffer []byte
	layout       ArchiveLayout
	isRepacked   bool
}

func (f *filtering) filterWARC(c *content) (err error) {
	w := &warcCopy{ties: f.newTies()}
	if c.compression == Plain {
		err = w.copyStream(bufio.NewReaderSize(f.file.from(0), warcBufferBytes), nil)
	} else {
		err = w.copyMembers()
	}
	if err == nil && c.compression == Gzip && f.Kept == 0 {
		err = gzip.NewWriter(f.out).Close() // no bytes at all would be no gzip file
	}
	f.Ledger = w.ledger()
	if !w.isRepacked {
		slices.Sort(w.layout.Starts)
		f.Ledger.Layout = new(w.layout)
	}
	return err
}

func (w *warcCopy) readHeader(input *bufio.Reader) (warcHeader, error) {
	h, err := readWARCHeader(input, w.headerBuffer)
	w.headerBuffer = h.raw
	return h, err
}

// copyStream copies records as they come. With a packer, each gets a gzip member of its own.
func (w *warcCopy) copyStream(input *bufio.Reader, packer *gzip.Writer) error {
	front := w.out
	if packer != nil {
		front = io.Discard
	}
	offset, ended, err := copyLineEnds(front, input)
	for err == nil && !ended {
		number := w.Kept + w.Removed + w.Rejected + 1
		offset, ended, err = w.copyRecord(input, packer, offset)
		if err != nil {
			return fmt.Errorf("record %d: %w", number, err)
		}
	}
	return err
}

func (w *warcCopy) copyRecord(input *bufio.Reader, packer *gzip.Writer, start int64) (end int64, ended bool, err error) {
	h, err := w.readHeader(input)
	if err != nil {
		return 0, false, err
	}
	stays, out := w.decide(h), w.out
	switch {
	case !stays:
		out = io.Discard
	case packer != nil:
		packer.Reset(w.out)
		out = packer
	}
	if _, err := out.Write(h.raw); err != nil {
		return 0, false, err
	}
	if err := copyBytes(out, input, h.length); err != nil {
		return 0, false, err
	}
	lineEnds, ended, err := copyLineEnds(out, input)
	end = start + int64(len(h.raw)) + h.length + lineEnds
	w.layout.add(h, start, end, stays)
	if err == nil && stays && packer != nil {
		err = packer.Close()
	}
	return end, ended, err
}

// errNotOneRecord means that a gzip member holds several records, or part of one.
var errNotOneRecord = errors.New("not one record")

// copyMembers unpacks each member only to judge and check it, and copies its packed bytes.
func (w *warcCopy) copyMembers() error {
	file := io.NewSectionReader(w.file, 0, w.file.Size)
	packed := bufio.NewReaderSize(file, warcBufferBytes)
	member, record, buffer := &gzip.Reader{}, bufio.NewReaderSize(nil, 32<<10), make([]byte, warcBufferBytes)
	for start := int64(0); !isPadding(packed); {
		h, err := w.readMember(packed, member, record)
		// If the file really ends too soon, reading it as one stream finds that again.
		if errors.Is(err, errNotOneRecord) || errors.Is(err, io.ErrUnexpectedEOF) {
			return w.repack(start)
		}
		if err != nil {
			return fmt.Errorf("the gzip member at byte %d: %w", start, err)
		}
		read, _ := file.Seek(0, io.SeekCurrent) // which cannot fail
		end := read - int64(packed.Buffered())
		stays := h.raw != nil && w.decide(h)
		w.layout.add(h, start, end, stays)
		if stays {
			if _, err := io.CopyBuffer(w.out, io.NewSectionReader(w.file, start, end-start), buffer); err != nil {
				return err
			}
		}
		start = end
	}
	return nil
}

// isPadding is true at the end of the file, or of all but a few zeros or line ends.
func isPadding(packed *bufio.Reader) bool {
	if start, _ := packed.Peek(2); compressionOf(start) == Gzip {
		return false
	}
	rest, err := packed.Peek(warcBufferBytes)
	return errors.Is(err, io.EOF) && len(bytes.Trim(rest, "\x00\r\n")) == 0
}

// readMember returns no header for an empty member.
func (w *warcCopy) readMember(packed *bufio.Reader, member *gzip.Reader, record *bufio.Reader) (h warcHeader, err error) {
	if err := member.Reset(packed); err != nil {
		return h, err
	}
	member.Multistream(false)
	record.Reset(member)
	if _, isEmpty, err := copyLineEnds(io.Discard, record); isEmpty || err != nil {
		return h, err
	}
	h, err = w.readHeader(record)
	if err != nil {
		return h, err
	}
	if err := copyBytes(io.Discard, record, h.length); err != nil {
		return h, err
	}
	_, ended, err := copyLineEnds(io.Discard, record)
	if err == nil && !ended {
		return h, errNotOneRecord
	}
	return h, err
}

// repack is for the rest of a file that was not packed record by record.
func (w *warcCopy) repack(start int64) error {
	unpacked, err := gzip.NewReader(bufio.NewReaderSize(w.file.from(start), warcBufferBytes))
	if err != nil {
		return err
	}
	w.isRepacked = true
	w.note("it did not have a gzip member for each record, so records were packed anew, each in its own")
	return w.copyStream(bufio.NewReaderSize(unpacked, warcBufferBytes), gzip.NewWriter(nil))
}
