package lists

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/doorstep-bot/doorstep/internal/data/tables"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

const (
	separators    = tables.Separators
	maxTitleLines = tables.MaxTitleLines
)

var inlineComment = regexp.MustCompile(`\s+(#|//\s).*`)

func split(text string, separator rune) []string { return tables.Cells([]byte(text), byte(separator)) }

// readTable reads one address a line, a hosts file, or a table with or without a header.
func readTable(text string, report *Report, visit func(row)) error {
	all, lastTitle := records(text), ""
	var titles []Rejection
	for len(all) > 0 && len(report.Titles) < maxTitleLines {
		if t, found := tableAt(all); found {
			t.report, report.UnreadColumns = report, t.unread
			t.read(all, visit)
			return nil
		}
		if all[0].isComment && !startsExceptions(all[0].text) {
			all = all[1:]
			continue
		}
		if len(all) == 1 || !isTitle(all[0]) {
			break
		}
		titles = append(titles, Rejection{Line: all[0].line, Text: all[0].text, Cause: site.NotASite})
		report.Titles, lastTitle, all = append(report.Titles, all[0].line), all[0].text, all[1:]
	}
	report.doubtfulTitles = titles
	return readBare(all, lastTitle, visit)
}

// tableAt takes the first record for a header, unless it only looks like one and the next is one.
func tableAt(all []record) (t table, found bool) {
	t, found = tableUnder(all[0])
	if found && t.isLoose && len(all) > 1 {
		_, nextIsOne := tableUnder(all[1])
		found = !nextIsOne
	}
	return t, found
}

func tableUnder(r record) (best table, found bool) {
	for _, separator := range separators {
		cells := split(r.text, separator)
		if h, ok := readHeader(cells); ok && h.width > best.width && !slices.ContainsFunc(cells, isNoHeading) {
			best = table{header: h, separator: separator}
		}
	}
	if best.width == 1 {
		best.separator = 0
	}
	// Mastodon starts each heading with a #.
	isOnlyComment := r.isComment && (best.isLoose || strings.HasPrefix(r.text[1:], " ") || best.width == 1 && !best.coversSubdomains)
	return best, best.width > 0 && !isOnlyComment
}

// isNoHeading is true of addresses, but not of a name such as "robots.txt".
func isNoHeading(cell string) bool {
	return holdsAddresses(cell) && (!isAddress(cell) || isKnownAddress(cell))
}

// isTitle tells prose or a header in another language from a row with a bad address.
func isTitle(r record) bool {
	rows := bareRows(r, 0)
	if len(rows) == 0 || isKnownAddress(strings.Fields(r.text + " x")[0]) || startsExceptions(r.text) {
		return false
	}
	for _, row := range rows {
		address := row.cells[addressColumn]
		_, err := site.GuessRule(address)
		if row.err != nil || holdsAddresses(address) || isOtherSyntax(address) {
			return false
		}
		if !strings.Contains(address, " ") && (site.ProblemOf(err) != site.NotASite || strings.ContainsAny(address, "./<")) {
			return false
		}
	}
	return true
}

// table is the rows under a header.
type table struct {
	header
	separator rune
	report    *Report
}

func (t table) read(all []record, visit func(row)) {
	hasBegun := false
	for _, r := range all[1:] {
		cells := split(r.text, t.separator)
		if t.separator == 0 {
			cells = []string{unquote(inlineComment.ReplaceAllString(r.text, ""))}
		}
		parsed := t.row(r.line, cells)
		switch {
		case r.text == all[0].text, r.isComment && !t.mayBeRow(parsed, cells):
			continue
		case !hasBegun && len(t.report.Titles) < maxTitleLines && isNote(parsed, cells):
			t.report.Titles = append(t.report.Titles, r.line)
			continue
		case r.isComment && !strings.HasPrefix(r.text, `"`):
			parsed.err = CommentOrRow
		case len(cells) > t.width && isCut(parsed, cells[t.width:]):
			parsed.cells[addressColumn], parsed.err = r.text, AmbiguousSplit
		}
		if parsed.cells[addressColumn] == "" && slices.ContainsFunc(cells, holdsAddresses) {
			parsed.cells[addressColumn], parsed.err = r.text, site.Empty // so that the row can be found
		}
		t.noteUnreadLinks(parsed, cells)
		hasBegun = true
		visit(parsed)
	}
}

// noteUnreadLinks names a column such as "link" once it has an address that is passed over.
func (t table) noteUnreadLinks(parsed row, cells []string) {
	for _, i := range t.places[addressColumn] {
		isPassedOver := i < len(cells) && !slices.Contains(t.rivals, i) && cells[i] != parsed.cells[addressColumn] && isAddress(cells[i])
		if isPassedOver && !slices.Contains(t.report.UnreadColumns, t.headings[i]) {
			t.report.UnreadColumns = append(t.report.UnreadColumns, t.headings[i])
		}
	}
}

// mayBeRow is true where the mark of a comment stands in another cell than the address, as in the name "#1 Media".
func (t table) mayBeRow(parsed row, cells []string) bool {
	return len(cells) == t.width && !strings.HasPrefix(cells[0], "# ") &&
		holdsAddresses(parsed.cells[addressColumn]) && parsed.cells[addressColumn] != cells[0]
}

// isCut is for a row with too many cells, in which an unquoted address or list may have been cut at a separator.
func isCut(parsed row, surplus []string) bool {
	return strings.Join(surplus, "") != "" && hasPath(parsed.cells[addressColumn]) || slices.ContainsFunc(surplus, isKnownAddress)
}

// isNote is true of a sentence under the header.
func isNote(parsed row, cells []string) bool {
	// In the place of an address, a word or two may be one that is mistyped.
	words := strings.Fields(parsed.cells[addressColumn])
	isMistyped := len(words) > 0 && len(words) < 3 && !strings.HasPrefix(words[0], "(") && words[0][0] <= unicode.MaxASCII
	mentionsAddress := isMistyped || slices.ContainsFunc(words, isKnownAddress)
	hasSentence := slices.ContainsFunc(cells, func(cell string) bool {
		return strings.ContainsFunc(cell, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII })
	})
	hasDate := datelike.MatchString(parsed.cells[dateColumn])
	return hasSentence && !mentionsAddress && !hasDate && !slices.ContainsFunc(cells, holdsAddresses)
}

func unquote(text string) string {
	if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}
