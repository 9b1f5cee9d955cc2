package extract

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// region follows one open element by counting nested tags of its name.
type region struct {
	element atom.Atom
	depth   int
}

func (r *region) open(element atom.Atom) {
	if r.depth > 0 && element == r.element {
		r.depth++
	}
}

// enter starts the region, or goes one deeper.
func (r *region) enter(t *tag) {
	if !t.selfClosing {
		r.element, r.depth = t.element, r.depth+1
	}
}

// close reports whether the region ended.
func (r *region) close(element atom.Atom) bool {
	if r.depth == 0 || element != r.element {
		return false
	}
	r.depth--
	return r.depth == 0
}

// textCollector gathers a page's prose and leaves out its furniture.
type textCollector struct {
	all                    []byte
	gap                    byte // the space or line break owed before the next word
	skipped, main, article region
	mainStart, mainEnd     int
	// neverClosed is an element that is not taken for furniture, since it would swallow the page.
	neverClosed atom.Atom
	// unquoted is the open element with data-nosnippet, and unquotedParts is where each of those lies in all.
	unquoted      region
	unquotedParts []part
}

type part struct{ start, end int }

func (c *textCollector) open(t *tag) {
	element, a := t.element, &t.attributes
	c.separate(element)
	if t.selfClosing {
		return
	}
	c.skipped.open(element)
	c.main.open(element)
	c.article.open(element)
	c.unquoted.open(element)
	if a.noSnippet != nil && c.unquoted.depth == 0 && !slices.Contains(voidElements, element) {
		c.unquoted = region{element, 1}
		c.unquotedParts = append(c.unquotedParts, part{start: len(c.all), end: math.MaxInt})
	}
	switch {
	case (element == atom.Main || hasWord(a.role, "main")) && c.main.depth == 0 &&
		(c.mainEnd == 0 || c.skipped.depth == 0 && a.hidden == nil):
		if c.mainEnd == 0 { // a second one only adds to the first
			c.mainStart = len(c.all)
		}
		// Furniture never holds the main content: its tag was left unclosed or misnamed.
		c.main, c.skipped = region{element, 1}, region{}
	case c.skipped.depth > 0:
	case element != c.neverClosed && c.isFurniture(element, a), a.hidden != nil && c.isFurniture(element, a):
		c.skipped = region{element, 1}
	case element == atom.Article && c.article.depth == 0:
		c.article = region{element, 1}
	}
}

func (c *textCollector) isFurniture(element atom.Atom, a *attributes) bool {
	inContent := c.main.depth > 0 || c.article.depth > 0
	switch element {
	case atom.Nav, atom.Aside, atom.Footer, atom.Svg, atom.Select, atom.Button, atom.Dialog:
		return true
	case atom.Template:
		return a.shadowRoot == nil
	case atom.Header:
		return !inContent
	case atom.Div, atom.Section, atom.Ul, atom.Ol, atom.Form, atom.Table, atom.Span:
		return a.hidden != nil && !hasWord(a.hidden, "until-found") ||
			hasWord(a.role, "navigation", "banner", "contentinfo", "complementary", "search") ||
			!inContent && (hasWord(a.class, furnitureNames...) || hasWord(a.id, furnitureNames...))
	default:
		return false
	}
}

// These have no end tag.
var voidElements = []atom.Atom{
	atom.Area, atom.Br, atom.Embed, atom.Hr, atom.Img, atom.Input,
	atom.Link, atom.Meta, atom.Source, atom.Track, atom.Wbr,
}

var furnitureNames = []string{
	"nav", "navbar", "navigation", "navheader", "navfooter", "menu",
	"sidebar", "breadcrumb", "breadcrumbs", "footer", "cookie-banner",
}

func (c *textCollector) close(element atom.Atom) {
	c.separate(element)
	c.skipped.close(element)
	c.article.close(element)
	if c.unquoted.close(element) {
		c.unquotedParts[len(c.unquotedParts)-1].end = len(c.all)
	}
	if c.main.close(element) && len(c.all) > c.mainStart {
		c.mainEnd = len(c.all)
	}
}

func (c *textCollector) separate(element atom.Atom) {
	switch element {
	case atom.P, atom.Div, atom.Br, atom.Li, atom.Tr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Dt, atom.Dd,
		atom.Pre, atom.Blockquote, atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Nav, atom.Aside,
		atom.Ul, atom.Ol, atom.Table, atom.Hr, atom.Figcaption, atom.Summary, atom.Address:
		c.gap = '\n'
	case atom.Td, atom.Th, atom.Img:
		c.space()
	}
}

func (c *textCollector) space() {
	if c.gap == 0 {
		c.gap = ' '
	}
}

// add copies text with runs of white space and control bytes folded into one gap.
func (c *textCollector) add(text []byte) {
	for len(text) > 0 {
		if blankWeights[text[0]] > 0 {
			c.space()
			text = text[1:]
			continue
		}
		end := runLength(text)
		if c.gap != 0 && len(c.all) > 0 {
			c.all = append(c.all, c.gap)
		}
		if len(c.all) == 0 {
			c.all = append(c.all, bytes.TrimPrefix(text[:end], []byte("\ufeff"))...)
		} else {
			c.all = append(c.all, text[:end]...)
		}
		c.gap, text = 0, text[end:]
	}
}

// runLength measures the words at the start of text that single spaces join.
// Its test adds up weights, since a branch taken at every space would be slow.
func runLength(text []byte) int {
	var last uint8
	for i, b := range text {
		weight := blankWeights[b]
		if last+weight > 1 {
			return i - int(last)
		}
		last = weight
	}
	return len(text) - int(last)
}

// A space weighs 1, other white space and control bytes 2.
var blankWeights = func() (weights [256]uint8) {
	for b := range ' ' {
		weights[b] = 2
	}
	weights[' '], weights[0x7f] = 1, 2
	return weights
}()

// content is the main element if that has any text, and else the whole page.
func (c *textCollector) content() part {
	const placeholderBytes, articleBytes = 20, 500
	switch {
	case c.mainEnd > 0 && c.mainEnd-c.mainStart <= placeholderBytes && len(c.all) >= articleBytes: // such as "Loading"
	case c.mainEnd > 0:
		return part{c.mainStart, c.mainEnd}
	case c.main.depth > 0 && len(c.all) > c.mainStart:
		return part{c.mainStart, len(c.all)}
	}
	return part{0, len(c.all)}
}

func (c *textCollector) String() string {
	content := c.content()
	return validText(c.all[content.start:content.end])
}

// quotable returns the text that a snippet may show: all that is not marked data-nosnippet.
func (c *textCollector) quotable() string {
	var text []byte
	left := c.content()
	for _, unquoted := range c.unquotedParts {
		text = append(text, c.all[left.start:min(max(left.start, unquoted.start), left.end)]...)
		left.start = min(max(left.start, unquoted.end), left.end)
	}
	return validText(append(text, c.all[left.start:left.end]...))
}

func validText(text []byte) string {
	text = bytes.TrimSpace(text)
	if utf8.Valid(text) { // many times quicker than repairing
		return string(text)
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

func oneLine(text []byte, limit int) string {
	var line textCollector
	line.add(text)
	return strings.ToValidUTF8(string(line.all[:min(len(line.all), limit)]), "")
}
