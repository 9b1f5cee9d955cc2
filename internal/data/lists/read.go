// Package lists reads lists of addresses as people save them, and writes
// exclusions for other programs.
package lists

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// The limits on one file.
const (
	MaxBytes = 256 << 20
	maxRows  = 5_000_000
)

// Cause is why a row or a file cannot be used, where the address itself is not at fault.
type Cause string

// The causes.
const (
	TooLarge       Cause = "too_large"
	NotText        Cause = "not_text"
	BadJSON        Cause = "bad_json"
	AmbiguousSplit Cause = "ambiguous_split"
	SeveralColumns Cause = "several_columns"
	NotUTF8        Cause = "not_utf8"
	BadScope       Cause = "bad_scope"
	BadUse         Cause = "bad_use"
	AmongWords     Cause = "among_words"
	OtherSyntax    Cause = "other_syntax"
	NoExclusion    Cause = "no_exclusion"
	UnclearStatus  Cause = "unclear_status"
	TakenBack      Cause = "taken_back"
	CommentOrRow   Cause = "comment_or_row"
	MixedSigns     Cause = "mixed_signs"
)

var explanations = map[Cause]string{
	TooLarge:       fmt.Sprintf("the file has more than %d bytes or %d rows; split it", MaxBytes, maxRows),
	NotText:        "not a text file; save it as CSV or plain text in UTF-8, uncompressed",
	BadJSON:        "not a JSON list of addresses or of objects with a target, site or url",
	AmbiguousSplit: `cannot tell whether the separator is part of these addresses; add a header line such as "url" or "url,note"`,
	SeveralColumns: `several columns hold an address; add a header line that calls the right one "url" or "site"`,
	NotUTF8:        "the address is not in UTF-8; save the file as UTF-8",
	AmongWords:     "has words beside an address, which may change what is meant; leave only addresses",
	OtherSyntax:    "a pattern or another program's rule, which no exclusion can express; write a site, *.domain or the start of a path",
	NoExclusion:    "the row says that it allows crawling, or no longer holds",
	UnclearStatus:  `cannot tell whether the row still holds; write "active" or "removed" as its status and a date as 2030-01-31, or remove the column`,
	TakenBack:      "another row of the file takes this one back",
	CommentOrRow:   "starts like a comment but has an address; put its first cell in quotes, or a space after the #",
	MixedSigns:     "a - line among + lines may be an exception to them; keep only the lines to exclude, all with the same sign",
	BadScope:       "unknown scope; use site, domain, prefix or url",
	BadUse:         "unknown use; leave it empty for every use, or name in one cell any of " + usage.Everything.String(),
}

func (c Cause) Error() string { return explanations[c] }

// IsKnown tells a cause from other codes.
func (c Cause) IsKnown() bool { return explanations[c] != "" }

// row is one address with the cells beside it.
type row struct {
	line  int
	cells [columnCount]string
	mark  mark
	err   error
}

func rowOf(line int, address string, err error) row {
	return row{line: line, cells: [columnCount]string{addressColumn: address}, err: err}
}

// Rejection is a row that was left out.
type Rejection struct {
	Line  int
	Text  string
	Cause error
}

func (r Rejection) String() string {
	return fmt.Sprintf("line %d: %.120q: %v", r.Line, r.Text, r.Cause)
}

// Report is what reading a file found besides its entries.
type Report struct {
	Rejected []Rejection
	// Titles are the lines before the list, or under its header, that were passed over.
	Titles []int
	// UnreadColumns are the headings that mean nothing here.
	UnreadColumns []string
	// doubtfulTitles are the Titles of a list without a header, which may be mistyped addresses instead.
	doubtfulTitles []Rejection
}

// Unreadable leaves out the rejected rows that plainly ask for no exclusion.
func (r Report) Unreadable() []Rejection {
	return slices.DeleteFunc(slices.Clone(r.Rejected), func(row Rejection) bool {
		return errors.Is(row.Cause, NoExclusion) || errors.Is(row.Cause, TakenBack)
	})
}

// read passes each row to use, and reports those that it returns an error for.
func read(input io.Reader, use func(row) error) (Report, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	switch {
	case err != nil:
		return Report{}, err
	case len(data) > MaxBytes, bytes.Count(data, []byte("\n")) > maxRows+maxTitleLines:
		return Report{}, TooLarge
	case bytes.IndexByte(data, 0) >= 0:
		return Report{}, NotText
	}
	var report Report
	visitOne := func(r row) {
		address := r.address()
		if r.err == nil && (!utf8.ValidString(address) || strings.ContainsRune(address, utf8.RuneError)) {
			r.err = NotUTF8
		}
		if r.err == nil {
			r.err = use(r)
		}
		if r.err != nil {
			report.Rejected = append(report.Rejected, Rejection{Line: r.line, Text: address, Cause: r.err})
		}
	}
	visit := func(r row) {
		if isHeritrix(r.address()) {
			visitOne(r)
			return
		}
		eachAddress(r, visitOne)
	}
	if isJSON(data) {
		err = readJSON(data, visit)
	} else {
		err = readTable(takeHeritrixLines(string(data), visit), &report, visit)
	}
	return report, err
}

// CauseOf returns the Cause in an error, or "".
func CauseOf(err error) Cause {
	cause, _ := errors.AsType[Cause](err)
	return cause
}
