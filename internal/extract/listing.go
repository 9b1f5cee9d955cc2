package extract

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxEntries is the most addresses taken from one sitemap or feed, as the
// sitemap protocol sets it.
const maxEntries = 50_000

// No address is longer than this, so no line or element's text need be.
const maxEntryBytes = 16 << 10

// ErrNotListing means the file is neither a sitemap nor a feed.
var ErrNotListing = errors.New("not a sitemap or feed")

// Entry is an address in a sitemap, a sitemap index or a feed, as it is written.
type Entry struct {
	Address   string
	IsSitemap bool
}

// Listing reads a file as it arrives, and never holds more than one element of it.
type Listing struct {
	// Limit is the most bytes that are read, after any inflating.
	Limit int64
	// Found is given each entry. Its error ends the reading.
	Found func(Entry) error
	// MakeRoom is asked before the first large element is held in memory. Its error ends the reading too.
	MakeRoom func(bytes int64) error

	entries int
}

// Read tells the format from the bytes, since servers mislabel these files. A
// file that breaks off yields the entries before the break.
func (l *Listing) Read(file io.Reader) error {
	file, err := inflated(file)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: file, N: l.Limit}
	text := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), maxEntryBytes)
	if startsWithTag(text) {
		return l.readXML(text)
	}
	return l.readLines(text, limited)
}

func inflated(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(2) // a fault comes again at the next read
	if string(start) != "\x1f\x8b" {
		return buffered, nil
	}
	inflater, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("gzip: %w", err)
	}
	return inflater, nil
}

// startsWithTag skips white space.
func startsWithTag(text *bufio.Reader) bool {
	for {
		next, err := text.ReadByte()
		if err != nil {
			return false
		}
		if byteClasses[next] != space {
			_ = text.UnreadByte() // cannot fail after a read
			return next == '<'
		}
	}
}

func (l *Listing) add(entry Entry) error {
	l.entries++
	return l.Found(entry)
}

func (l *Listing) readLines(text *bufio.Reader, limited *io.LimitedReader) error {
	for l.entries < maxEntries {
		line, readErr := nextLine(text)
		isLast := errors.Is(readErr, io.EOF)
		if readErr != nil && !isLast {
			return readErr
		}
		isCut := isLast && limited.N == 0
		if !isCut && (strings.HasPrefix(line, "http://") || strings.HasPrefix(line, "https://")) {
			if err := l.add(Entry{Address: line}); err != nil {
				return err
			}
		}
		if isLast {
			break
		}
	}
	if l.entries == 0 {
		return ErrNotListing
	}
	return nil
}

// nextLine returns an empty line in place of one that is too long.
func nextLine(text *bufio.Reader) (string, error) {
	line, err := text.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) {
		line = nil
		_, err = text.ReadSlice('\n')
	}
	return string(bytes.TrimSpace(line)), err
}
