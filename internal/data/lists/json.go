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

var jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*["{\]])`)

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

func (r *jsonReader) entry(token json.Token, depth int) error {
	const maxDepth = 8
	switch {
	case depth > maxDepth || len(r.rows) > maxRows:
		return TooLarge
	case token == json.Delim('{'):
		return r.object(depth)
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

func (r *jsonReader) object(depth int) error {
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
	if h, found := readHeader(names); found {
		entry := h.row(line, cells)
		// What is nested is a detail of this entry, unless it could be what was meant.
		isTarget := func(nested row) bool { return isAddress(nested.address()) || strings.HasPrefix(nested.address(), "/") }
		if slices.ContainsFunc(r.rows[rowsBefore:], isTarget) {
			entry.err = BadJSON
		}
		r.rows = append(r.rows[:rowsBefore], entry)
	} else if !wraps && len(names) > 0 {
		r.rows = append(r.rows, rowOf(line, strings.Join(slices.Concat(names, cells), " "), BadJSON))
	}
	_, err := r.Token()
	return err
}

// list reads what stands under a name, which may say that it is a list of exceptions.
func (r *jsonReader) list(name string, token json.Token, depth int) error {
	first := len(r.rows)
	err := r.entry(token, depth)
	for i := first; allows(name) && i < len(r.rows); i++ {
		r.rows[i].cells[actionColumn] = name
	}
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
