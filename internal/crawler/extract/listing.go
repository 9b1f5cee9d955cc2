package extract

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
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
	Address string
	// Base is what a relative address starts from.
	Base      site.URL
	IsSitemap bool
}

// Listing reads a file as it arrives, and never holds more than one address of it.
type Listing struct {
	URL         site.URL
	ContentType string
	// Limit is the most bytes that are read, after any inflating.
	Limit int64
	// Found is given each entry. Its error ends the reading.
	Found func(Entry) error

	entries int
}

// Read tells the format from the bytes, since servers mislabel these files. A
// file that breaks off yields the entries before the break. It is in UTF-8,
// unless it has a byte-order mark or is XML with a declared encoding.
func (l *Listing) Read(file io.Reader) error {
	file, err := Gunzip(file)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: file, N: l.Limit}
	text := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), maxEntryBytes)
	isXML := startsWithTag(text)
	start, _ := text.Peek(bytesSniffed) // a fault comes again at the next read
	if isXML || StartsListing(start) {
		return l.readXML(l.decoded(text, start))
	}
	return l.readLines(text, limited)
}

const bytesSniffed = 1024

var xmlEncoding = regexp.MustCompile(`<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)`)

// decoded believes the file before its server, which often names one encoding for everything.
func (l *Listing) decoded(text *bufio.Reader, start []byte) *bufio.Reader {
	_, parameters, _ := mime.ParseMediaType(l.ContentType) // a malformed one declares nothing
	var declared string
	if match := xmlEncoding.FindSubmatch(start); match != nil {
		declared = string(match[1])
	}
	found, name := charset.Lookup(declared)
	if found == nil {
		found, name = charset.Lookup(parameters["charset"])
	}
	if found == nil || strings.HasPrefix(name, "utf-") { // UTF-16 has been decoded by its mark
		return text
	}
	return bufio.NewReaderSize(found.NewDecoder().Reader(text), maxEntryBytes)
}

// StartsListing reports whether a file's first bytes are those of a sitemap or feed in XML.
func StartsListing(start []byte) bool {
	_, start, _ = bytes.Cut(start[:min(len(start), bytesSniffed)], []byte("<"))
	for markup := range bytes.SplitSeq(start, []byte("<")) {
		markup, _, _ = bytes.Cut(markup, []byte(">"))
		if tag, isNamed := parseTag(markup); isNamed && !slices.Contains(warningMarkup, tag.name) {
			return slices.Contains(sitemapRoots, tag.name) || slices.Contains(feedRoots, tag.name)
		}
	}
	return false
}

func isWebAddress(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && isOneOf(scheme, []string{"http", "https"})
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
		if !isCut && isWebAddress(line) {
			if err := l.add(Entry{Address: line, Base: l.URL}); err != nil {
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
