package lists

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doorstep-bot/doorstep/internal/data/sieve"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// maxLineBytes is the longest line that Filter takes.
	maxLineBytes  = 64 << 20
	linesPerCheck = 1000
	bytesPerCheck = 4 << 20
)

// ErrNotLines means that nothing was written, since the result would have been corrupt or unfiltered.
var ErrNotLines = errors.New(`this command reads only plain URL lists and JSON Lines; use "doorstep dataset filter FILE --out DIR"`)

// Filter copies a URL list or JSON Lines, a batch at a time, without the lines
// whose URL is excluded. A line that cannot be judged is left out too.
type Filter struct {
	Field  string    // of a JSON object that holds its URL
	Uses   usage.Set // what the lines that stay are for
	Check  func(urls ...site.URL) ([]store.Verdict, error)
	Reject func(Rejection)

	Kept, Removed, Rejected int

	out     *bufio.Writer
	waiting [][]byte
	urls    []site.URL
	size    int
}

// Run filters input into output. Lines that stay are copied byte for byte.
func (f *Filter) Run(input io.Reader, output io.Writer) error {
	buffered := bufio.NewReaderSize(input, sieve.SampleBytes)
	start, err := buffered.Peek(sieve.SampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if kind := sieve.BeyondLines(start, err != nil); kind != "" {
		return fmt.Errorf("it is %s, and %w", kind, ErrNotLines)
	}
	f.out = bufio.NewWriter(output)
	lines := bufio.NewScanner(transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(withLineEnds)
	number := 0
	for lines.Scan() {
		number++
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 || text[0] == '#' {
			continue
		}
		whole, first, err := f.urlsIn(text)
		if err != nil {
			f.Rejected++
			f.Reject(Rejection{Line: number, Text: string(text[:min(len(text), 200)]), Cause: err})
			continue
		}
		f.waiting, f.urls, f.size = append(f.waiting, bytes.Clone(lines.Bytes())), append(f.urls, whole, first), f.size+len(text)
		if len(f.waiting) < linesPerCheck && f.size < bytesPerCheck {
			continue
		}
		if err := f.flush(); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d (the limit is %d bytes): %w", number+1, maxLineBytes, err)
	}
	return f.flush()
}

func withLineEnds(data []byte, atEOF bool) (advance int, line []byte, err error) {
	length := sieve.LineLength(data, atEOF)
	if length == 0 {
		return 0, nil, nil
	}
	return length, data[:length], nil
}

// urlsIn gives two readings of a line: all of it, and its first cell. A comma or
// a space may be part of the URL or not, and either being excluded removes it.
func (f *Filter) urlsIn(line []byte) (whole, first site.URL, err error) {
	if line[0] == '{' {
		whole, err = f.urlInObject(line)
		return whole, whole, err
	}
	text := string(line)
	cell, _, _ := strings.Cut(text[1:], `"`)
	if text[0] != '"' {
		cell = text[:strings.IndexAny(text+" ", separators+" ")]
	}
	if first, err = site.ParseToJudge(cell); err == nil && !strings.ContainsAny(cell, ".:") {
		err = site.NotASite
	}
	if whole, _ = site.ParseToJudge(split(text, separatorIn(text))[0]); whole.Host == "" {
		whole = first
	}
	return whole, first, err
}

func (f *Filter) urlInObject(line []byte) (site.URL, error) {
	var object map[string]json.RawMessage
	var address string
	if json.Unmarshal(line, &object) != nil || json.Unmarshal(object[f.Field], &address) != nil {
		return site.URL{}, fmt.Errorf("not a JSON object with the text field %q; dataset filter also reaches nested fields", f.Field)
	}
	return site.ParseToJudge(address)
}

func (f *Filter) flush() error {
	verdicts, err := f.Check(f.urls...)
	if err != nil {
		return err
	}
	for i, line := range f.waiting {
		if verdicts[2*i].For(f.Uses).Excluded() || verdicts[2*i+1].For(f.Uses).Excluded() {
			f.Removed++
			continue
		}
		f.Kept++
		_, _ = f.out.Write(line) // Flush reports it
	}
	f.waiting, f.urls, f.size = f.waiting[:0], f.urls[:0], 0
	return f.out.Flush()
}
