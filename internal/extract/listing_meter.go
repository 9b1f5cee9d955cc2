package extract

import (
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	// An element counts with the start tags that it is inside, which the decoder keeps too.
	smallElementBytes = 128 << 10
	maxElementBytes   = 4 << 20
	// The decoder's buffer doubles as it grows, and what it returns is copied.
	memoryPerElementByte = 4
	// Each attribute has a space or an equals sign of its own, and costs far more memory than its bytes.
	maxSeparatorsPerTag = 10_000
)

// ErrOversized means that a listing was read only up to an element that is too large.
var ErrOversized = errors.New("an element is too large")

type tokenKind int

const (
	inText tokenKind = iota
	inTag
	inSection // CDATA, a comment or a declaration
)

// xmlMeter feeds encoding/xml, which would otherwise build a token of any size.
type xmlMeter struct {
	source   *bufio.Reader
	makeRoom func(bytes int64) error
	err      error

	hasRoom, hasCharset bool
	last                byte
	// These describe the token being read.
	kind              tokenKind
	bytes, separators int
	// openTags holds the size of each start tag that is not closed yet, and openBytes their sum.
	openTags  []int
	openBytes int
}

func (m *xmlMeter) ReadByte() (byte, error) {
	next, err := m.source.ReadByte()
	for err == nil && m.isPadding(next) {
		next, err = m.source.ReadByte()
	}
	if err == nil {
		err = m.count(next)
	}
	m.err = err
	return next, err
}

// Read is only there because the decoder asks for an io.Reader. It reads by the byte.
func (m *xmlMeter) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// isPadding is true of white space in a text that is too long to be an address.
func (m *xmlMeter) isPadding(next byte) bool {
	return m.bytes > maxEntryBytes && m.kind == inText && byteClasses[next] == space
}

func (m *xmlMeter) count(next byte) error {
	if m.kind == inText && m.last == '<' {
		m.kind = inTag
		if next == '!' || next == '?' {
			m.kind = inSection
		}
	}
	m.last = next
	m.bytes++
	if m.kind == inTag && byteClasses[next]&(space|equals) != 0 {
		m.separators++
	}
	held := m.openBytes + m.bytes
	switch {
	case held > maxElementBytes, m.separators > maxSeparatorsPerTag:
		return ErrOversized
	case held > smallElementBytes && !m.hasRoom:
		m.hasRoom = true
		return m.makeRoom(maxElementBytes * memoryPerElementByte)
	}
	return nil
}

// passed starts the count afresh after each token.
func (m *xmlMeter) passed(token xml.Token) {
	switch token.(type) {
	case xml.StartElement:
		m.openTags = append(m.openTags, m.bytes)
		m.openBytes += m.bytes
	case xml.EndElement:
		innermost := len(m.openTags) - 1
		m.openBytes -= m.openTags[innermost]
		m.openTags = m.openTags[:innermost]
	}
	m.kind, m.bytes, m.separators = inText, 0, 0
}

// decodeAs is the decoder's CharsetReader. Only the first declaration counts, or they would pile up.
func (m *xmlMeter) decodeAs(label string, _ io.Reader) (io.Reader, error) {
	decodedByItsMark := strings.HasPrefix(strings.ToLower(label), "utf-16")
	if m.hasCharset || decodedByItsMark {
		return m, nil
	}
	decoded, err := charset.NewReaderLabel(label, m.source)
	if err != nil {
		return nil, err
	}
	m.source, m.hasCharset = bufio.NewReader(decoded), true
	return m, nil
}
