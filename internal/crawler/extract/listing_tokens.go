package extract

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

// xmlTokens finds tags and text in XML that may be broken anywhere, in constant
// memory. encoding/xml stops at the first flaw, and builds tokens of any size.
type xmlTokens struct {
	source *bufio.Reader
	// text is the start of what has come since the last tag.
	text   []byte
	markup []byte
	last   xmlTag
	err    error
}

// xmlTag has its names in lower case.
type xmlTag struct {
	prefix, name       string
	isEnd, selfClosing bool
	attributes         string
}

const maxNameBytes = 64

var (
	xmlAttribute = regexp.MustCompile(`([\w:.-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s"']+)`)
	// Without a semicolon, "&copy=1" is part of an address.
	xmlEntity = regexp.MustCompile(`&#?\w+;`)
)

// attribute reports false for one that is absent.
func (t *xmlTag) attribute(name string) (string, bool) {
	if !strings.Contains(t.attributes, "=") {
		return "", false
	}
	for _, match := range xmlAttribute.FindAllStringSubmatch(t.attributes, -1) {
		if strings.EqualFold(match[1], name) {
			return strings.TrimSpace(string(unescapeXML([]byte(strings.Trim(match[2], `"'`))))), true
		}
	}
	return "", false
}

func unescapeXML(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return xmlEntity.ReplaceAllFunc(text, func(entity []byte) []byte { return []byte(html.UnescapeString(string(entity))) })
}

// next returns the next tag and the text before it, which is good until the next call. It reports false at the end.
func (x *xmlTokens) next() (tag xmlTag, text []byte, ok bool) {
	x.text = x.text[:0]
	for x.err == nil {
		x.readText()
		switch {
		case x.err != nil:
		case x.skip("![CDATA["):
			x.readSection()
		case x.skip("!--"):
			x.skipComment()
		case x.skip("?"), x.skip("!"):
			x.readMarkup()
		default:
			tag, ok = parseTag(x.readMarkup())
			if ok {
				x.last = tag
				return tag, bytes.TrimSpace(x.text), true
			}
		}
	}
	return tag, nil, false
}

func (x *xmlTokens) keep(text []byte) {
	if len(x.text) == 0 {
		text = bytes.TrimLeft(text, " \t\r\n")
	}
	x.text = append(x.text, text[:min(len(text), maxEntryBytes-len(x.text))]...)
}

// readText goes past the next "<".
func (x *xmlTokens) readText() {
	start := len(x.text)
	x.err = bufio.ErrBufferFull
	for errors.Is(x.err, bufio.ErrBufferFull) {
		var text []byte
		text, x.err = x.source.ReadSlice('<')
		x.keep(bytes.TrimSuffix(text, []byte("<")))
	}
	x.text = append(x.text[:start], unescapeXML(x.text[start:])...)
	x.text = x.text[:min(len(x.text), maxEntryBytes)]
}

func (x *xmlTokens) comes(text string) bool {
	ahead, _ := x.source.Peek(len(text)) // a fault comes again at the next read
	return string(ahead) == text
}

func (x *xmlTokens) skip(text string) bool {
	if !x.comes(text) {
		return false
	}
	_, x.err = x.source.Discard(len(text))
	return true
}

// endTag is that of the element which the last tag has opened or closed.
func (x *xmlTokens) endTag() string {
	return "</" + strings.TrimPrefix(x.last.prefix+":", ":") + x.last.name + ">"
}

// skipComment lets one that is opened in a text, and never closed, end with that.
func (x *xmlTokens) skipComment() {
	endTag, isInText := x.endTag(), len(x.text) > 0 && !x.last.isEnd
	for x.err == nil && !x.skip("-->") && (!isInText || !x.comes(endTag)) {
		_, x.err = x.source.ReadByte()
	}
}

// readSection reads CDATA. One that is never closed ends with its element.
func (x *xmlTokens) readSection() {
	endTag := x.endTag()
	for x.err == nil && !x.skip("]]>") && !x.comes(endTag) {
		ahead, _ := x.source.Peek(max(1, x.source.Buffered()))
		length := len(ahead)
		if next := bytes.IndexAny(ahead[min(1, length):], "]<"); next >= 0 {
			length = next + 1
		}
		x.keep(ahead[:length])
		_, x.err = x.source.Discard(max(1, length))
	}
}

// readMarkup returns the start of what stands between angle brackets. It returns
// nothing where another "<" comes first, since the one before opened no tag then.
func (x *xmlTokens) readMarkup() []byte {
	x.markup = x.markup[:0]
	var quote byte
	for {
		var next byte
		next, x.err = x.source.ReadByte()
		switch {
		case x.err != nil:
			return nil
		case next == '<':
			x.err = x.source.UnreadByte()
			return nil
		case next == '>' && quote == 0:
			return x.markup
		case next == quote:
			quote = 0
		case quote == 0 && (next == '"' || next == '\''):
			quote = next
		}
		if len(x.markup) < maxEntryBytes {
			x.markup = append(x.markup, next)
		}
	}
}

func parseTag(markup []byte) (tag xmlTag, ok bool) {
	markup, tag.isEnd = bytes.CutPrefix(markup, []byte("/"))
	markup, tag.selfClosing = bytes.CutSuffix(markup, []byte("/"))
	if len(markup) == 0 || !isLetter(markup[0]) {
		return tag, false
	}
	length := min((&scanner{markup}).until(0, space), maxNameBytes)
	tag.name, tag.attributes = strings.ToLower(string(markup[:length])), string(markup[length:])
	if prefix, name, found := strings.Cut(tag.name, ":"); found {
		tag.prefix, tag.name = prefix, name
	}
	return tag, true
}
