package extract

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// React sends a placeholder first, then the real part in a hidden element, then a script that swaps the two.
var (
	streamedID = regexp.MustCompile(`^(.*)S:([0-9a-f]+)$`)
	swapCall   = regexp.MustCompile(`\$R[CRS]\("([^"]{1,80})","([^"]{1,80})"`)
)

const (
	maxStreamedNesting = 64
	waitingMark        = "<!--$?-->"
	endMark            = "<!--/$-->"
)

// streamedPage is a page with its hidden parts taken out.
type streamedPage struct {
	shell []byte
	// parts is by their IDs, which order lists as they came.
	parts map[string][]byte
	order []string
	// partFor gives a placeholder's ID the ID of its part.
	partFor map[string]string
	whole   []byte
}

// withStreamedParts returns the page as it is once those scripts have run.
func withStreamedParts(body []byte) []byte {
	if !bytes.Contains(body, []byte("S:")) {
		return body
	}
	p := streamedPage{parts: map[string][]byte{}, partFor: map[string]string{}}
	p.takeApart(body)
	if len(p.parts) == 0 {
		return body
	}
	for _, call := range swapCall.FindAllSubmatch(body, -1) {
		first, second := string(call[1]), string(call[2])
		p.partFor[first], p.partFor[second] = second, first // the functions differ in their order
	}
	p.fill(p.shell, 0)
	return p.withLeftovers()
}

func (p *streamedPage) takeApart(body []byte) {
	var t tag
	taken := 0
	for s := (scanner{body}); len(s.rest) > 0; {
		s.text()
		start := len(body) - len(s.rest)
		if !s.wholeTag(&t) || t.isEnd || t.hidden == nil && !isTablePart(t.element) || !streamedID.Match(t.id) {
			continue
		}
		id := string(t.id)
		p.parts[id], p.order = s.content(t.element), append(p.order, id)
		p.shell, taken = append(p.shell, body[taken:start]...), len(body)-len(s.rest)
		name := streamedID.FindStringSubmatch(id)
		p.partFor[name[1]+"B:"+name[2]], p.partFor[name[1]+"P:"+name[2]] = id, id
	}
	if taken > 0 {
		p.shell = append(p.shell, body[taken:]...)
	}
}

// These come inside a hidden table.
func isTablePart(element atom.Atom) bool { return element == atom.Tbody || element == atom.Tr }

// fill copies markup with its placeholders replaced. Each part is used once, so the page cannot grow.
func (p *streamedPage) fill(markup []byte, nesting int) {
	var t tag
	copied := 0
	for s := (scanner{markup}); len(s.rest) > 0 && nesting < maxStreamedNesting; {
		s.text()
		start := len(markup) - len(s.rest)
		if !s.wholeTag(&t) || t.isEnd {
			continue
		}
		id := p.partFor[string(t.id)]
		part, found := p.parts[id]
		if !found {
			continue
		}
		delete(p.parts, id)
		s.content(t.element)
		if bytes.HasSuffix(bytes.TrimSpace(markup[copied:start]), []byte(waitingMark)) {
			s.skipPlaceholder()
		}
		p.whole, copied = append(p.whole, markup[copied:start]...), len(markup)-len(s.rest)
		p.fill(part, nesting+1)
	}
	p.whole = append(p.whole, markup[copied:]...)
}

// withLeftovers adds the parts that had no placeholder to the main content.
func (p *streamedPage) withLeftovers() []byte {
	var leftovers []byte
	for _, id := range p.order {
		if part, found := p.parts[id]; found {
			leftovers = append(append(leftovers, "<br>"...), part...)
			delete(p.parts, id)
		}
	}
	end := bytes.Index(p.whole, []byte("</main>"))
	if end < 0 {
		end = len(p.whole)
	}
	return slices.Insert(p.whole, end, leftovers...)
}

// skipPlaceholder goes past the comment that ends it. Others can lie within.
func (s *scanner) skipPlaceholder() {
	var t tag
	for open := 1; open > 0 && len(s.rest) > 0; {
		s.text()
		switch next := string(s.rest[:min(len(s.rest), len(endMark))]); {
		case next == endMark:
			open--
		case strings.HasPrefix(next, "<!--$"):
			open++
		}
		s.wholeTag(&t)
	}
}

// wholeTag reads the next tag, and passes over the text of a script and the like.
func (s *scanner) wholeTag(t *tag) bool {
	isTag := s.tag(t)
	if isTag && t.holdsRawText() {
		s.rawText(t.element)
	}
	return isTag
}

// content returns the markup inside an element that has just been opened, and goes past its end.
func (s *scanner) content(element atom.Atom) []byte {
	var t tag
	start, within := s.rest, region{element, 1}
	for len(s.rest) > 0 {
		s.text()
		length := len(start) - len(s.rest)
		switch {
		case !s.wholeTag(&t):
		case !t.isEnd:
			within.open(t.element)
		case within.close(t.element):
			return start[:length]
		}
	}
	return start
}
