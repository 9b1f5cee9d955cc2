package lists

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*["{\]])`)
	// No line of JSON starts like a comment, or like a fence of Markdown.
	commentLine = regexp.MustCompile("(?m)^[ \t]*(#|//|```).*")
)

func isJSON(data []byte) bool {
	const startBytes = 4096
	return jsonStart.Match(commentLine.ReplaceAll(data[:min(len(data), startBytes)], nil))
}

// withoutComments keeps the lines' numbers, and searches only a file that starts with one.
func withoutComments(data []byte) []byte {
	if jsonStart.Match(data) {
		return data
	}
	return commentLine.ReplaceAll(data, nil)
}

// jsonReader takes lists of addresses or objects, on their own, one a line, or
// inside a wrapping object.
type jsonReader struct {
	*json.Decoder
	data    []byte
	counted int64
	line    int
	rows    []row
}

func readJSON(data []byte, visit func(row)) error {
	data = withoutComments(data)
	r := &jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	r.UseNumber()
	for {
		token, err := r.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = r.entry(token, 0)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w: %w", r.currentLine(), BadJSON, err)
		}
	}
	for _, found := range r.rows {
		visit(found)
	}
	return nil
}

func (r *jsonReader) currentLine() int {
	r.line += bytes.Count(r.data[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	return r.line
}

const maxDepth = 8

func (r *jsonReader) entry(token json.Token, depth int) error {
	switch {
	case depth > maxDepth || len(r.rows) > maxRows:
		return TooLarge
	case token == json.Delim('{'):
		return r.object(depth, true)
	case token == nil:
		return nil
	case token != json.Delim('['):
		r.rows = append(r.rows, rowOf(r.currentLine(), fmt.Sprint(token), nil))
		return nil
	}
	for {
		next, err := r.Token()
		if err != nil || next == json.Delim(']') {
			return err
		}
		if err := r.entry(next, depth+1); err != nil {
			return err
		}
	}
}

// object may take an item's name for its address, as DNS providers list their zones.
func (r *jsonReader) object(depth int, isItem bool) error {
	line, rowsBefore := r.currentLine(), len(r.rows)
	var names, cells []string
	wraps := false
	for r.More() {
		name, err := r.Token()
		if err != nil {
			return err
		}
		value, err := r.Token()
		if _, nested := value.(json.Delim); nested && slices.Contains(headings[usesColumn], plainHeading(fmt.Sprint(name))) {
			value, err = r.words()
		}
		if _, nested := value.(json.Delim); nested {
			wraps, err = true, r.list(fmt.Sprint(name), value, depth+1)
		} else if value != nil {
			names, cells = append(names, fmt.Sprint(name)), append(cells, strings.TrimSpace(fmt.Sprint(value)))
		}
		if err != nil {
			return err
		}
	}
	h, found := readHeader(names)
	own, nested := h.row(line, cells), r.rows[rowsBefore:]
	name := slices.IndexFunc(names, func(name string) bool { return plainHeading(name) == "name" })
	wrapsAddresses := slices.ContainsFunc(nested, func(detail row) bool { return isAddress(detail.address()) })
	if !found && isItem && name >= 0 && isAddress(cells[name]) && !wrapsAddresses {
		own.cells[addressColumn], found = cells[name], true
	}
	switch {
	case found:
		r.rows = append(r.rows[:rowsBefore], withDetails(own, nested))
	case wraps && own.mark.standing >= void:
		markAll(nested, own.mark)
	case !wraps && len(names) > 0:
		stray := rowOf(line, strings.Join(slices.Concat(names, cells), " "), BadJSON)
		stray.mark = own.mark
		r.rows = append(r.rows, stray)
	}
	_, err := r.Token()
	return err
}

// withDetails takes what is nested for details of an entry, unless it could be what was meant, or says that the entry is over.
func withDetails(entry row, details []row) row {
	for _, detail := range details {
		text := detail.address()
		if isAddress(text) || strings.HasPrefix(text, "/") {
			entry.err = BadJSON
		}
		if detail.mark.with(readRemark(text)).standing != inForce {
			entry.mark = entry.mark.with(mark{standing: unclear, quote: fmt.Sprintf("it has %.60q", text)})
		}
	}
	return entry
}

func markAll(rows []row, said mark) {
	for i := range rows {
		rows[i].mark = rows[i].mark.with(said)
	}
}

// list reads what stands under a name, which may say that it is a list of exceptions.
func (r *jsonReader) list(name string, token json.Token, depth int) (err error) {
	first := len(r.rows)
	if token == json.Delim('{') && depth <= maxDepth {
		err = r.object(depth, false)
	} else {
		err = r.entry(token, depth)
	}
	if strings.HasSuffix(plainHeading(name), "nameservers") {
		r.rows = r.rows[:first]
	}
	markAll(r.rows[first:], mark{standing: min(standingOf(name), void)}) // lists side by side have no order
	return err
}

// words reads the rest of a list as one cell. Anything but a list of texts leaves words that name no use.
func (r *jsonReader) words() (string, error) {
	var words []string
	for depth := 1; ; {
		token, err := r.Token()
		if err != nil {
			return "", err
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth == 0 {
			return strings.Join(words, " "), nil
		}
		words = append(words, fmt.Sprint(token))
	}
}
