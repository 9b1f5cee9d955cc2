package sieve

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const maxWARCHeaderBytes = 1 << 20

// warcHeader is what judging needs of a record. The reader is ours because a kept record must stay the same bytes.
type warcHeader struct {
	raw    []byte
	kind   string
	id     string
	length int64
	// targets has one address, in a record that is well formed. refersToTargets are those of a revisit's original.
	targets, refersToTargets []string
	// concurrent and refersTo are the IDs of other records.
	concurrent, refersTo []string
	isMalformed          bool
}

var (
	errNoRecord      = errors.New("no WARC record starts here; the one before may have a wrong Content-Length")
	errNoLength      = errors.New("the record has no usable Content-Length")
	errLongWARCFront = fmt.Errorf("the record's header is longer than %d MiB", maxWARCHeaderBytes>>20)
)

// readWARCHeader uses the buffer for the header's own bytes.
func readWARCHeader(input *bufio.Reader, buffer []byte) (warcHeader, error) {
	h := warcHeader{raw: buffer[:0], length: -1}
	if start, _ := input.Peek(len("WARC/")); string(start) != "WARC/"[:len(start)] {
		return h, errNoRecord
	}
	for !bytes.HasSuffix(h.raw, []byte("\n\r\n")) && !bytes.HasSuffix(h.raw, []byte("\n\n")) {
		line, err := input.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return h, unexpected(err)
		}
		h.raw = append(h.raw, line...)
		if len(h.raw) > maxWARCHeaderBytes {
			return h, errLongWARCFront
		}
	}
	return h, h.parse()
}

var unfold = strings.NewReplacer("\r\n ", " ", "\r\n\t", " ", "\n ", " ", "\n\t", " ")

func (h *warcHeader) parse() error {
	_, fields, _ := strings.Cut(string(h.raw), "\n")
	if strings.Contains(fields, "\n ") || strings.Contains(fields, "\n\t") {
		fields = unfold.Replace(fields)
	}
	for line := range strings.Lines(strings.TrimRight(fields, "\r\n")) {
		name, value, isField := strings.Cut(line, ":")
		h.isMalformed = h.isMalformed || !isField
		if err := h.set(strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	if h.length < 0 {
		return errNoLength
	}
	return nil
}

func (h *warcHeader) set(name, value string) error {
	switch name {
	case "warc-type":
		h.kind = strings.ToLower(value)
	case "warc-record-id":
		h.id = value
	case "warc-target-uri":
		h.targets = append(h.targets, value)
	case "warc-refers-to-target-uri":
		h.refersToTargets = append(h.refersToTargets, value)
	case "warc-concurrent-to":
		h.concurrent = append(h.concurrent, value)
	case "warc-refers-to", "warc-segment-origin-id":
		h.refersTo = append(h.refersTo, value)
	case "content-length":
		length, err := strconv.ParseInt(value, 10, 64)
		if err != nil || length < 0 || h.length >= 0 && length != h.length {
			return errNoLength
		}
		h.length = length
	}
	return nil
}

// copyBytes copies straight from the reader's buffer.
func copyBytes(out io.Writer, input *bufio.Reader, count int64) error {
	for count > 0 {
		if _, err := input.Peek(1); err != nil {
			return unexpected(err)
		}
		piece, _ := input.Peek(int(min(count, int64(input.Buffered())))) // it is in the buffer
		if _, err := out.Write(piece); err != nil {
			return err
		}
		_, _ = input.Discard(len(piece))
		count -= int64(len(piece))
	}
	return nil
}

// copyLineEnds takes as many as follow a record, since writers differ, and reports whether the input ends there.
func copyLineEnds(out io.Writer, input *bufio.Reader) (count int64, ended bool, err error) {
	for {
		_, err := input.Peek(1)
		if errors.Is(err, io.EOF) {
			return count, true, nil
		}
		if err != nil {
			return count, false, err
		}
		buffered, _ := input.Peek(input.Buffered())
		length := int64(len(buffered) - len(bytes.TrimLeft(buffered, "\r\n")))
		if length == 0 {
			return count, false, nil
		}
		if err := copyBytes(out, input, length); err != nil {
			return count, false, err
		}
		count += length
	}
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
