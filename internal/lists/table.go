package lists

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/site"
)

const (
	separators     = "\t;,|"
	maxTitleLines  = 10
	maxLinesInCell = 50
)

var (
	newlines      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	inlineComment = regexp.MustCompile(`\s+(#|//\s).*`)
)

type record struct {
	line int
	text string
}

// records drops comments and empty rows, and keeps a quoted cell's lines together.
func records(text string) []record {
	lines := strings.Split(newlines.Replace(text), "\n")
	all := make([]record, 0, len(lines))
	for i := 0; i < len(lines); i++ {
		// Joined files have byte-order marks in the middle.
		r := record{line: i + 1, text: strings.Trim(lines[i], " \u00a0\ufeff\x1a")}
		bare := strings.Trim(r.text, separators+` "`)
		if bare == "" || bare[0] == '#' && !strings.HasPrefix(r.text, "#,") && !strings.HasPrefix(r.text, "#;") || bare[0] == '!' ||
			strings.HasPrefix(bare, "// ") || strings.HasPrefix(bare, "```") || strings.HasPrefix(strings.ToLower(bare[:min(4, len(bare))]), "sep=") {
			continue
		}
		if extra := quotedLines(r.text, lines[i+1:]); extra > 0 {
			r.text = strings.Join(lines[i:i+extra+1], "\n")
			i += extra
		}
		all = append(all, r)
	}
	return all
}

// quotedLines counts the further lines of a cell that opens on this one. A stray
// quote must not swallow rows, so the closing one has to end a cell.
func quotedLines(first string, following []string) int {
	open := strings.LastIndexByte(strings.ReplaceAll(first, `""`, "  "), '"')
	if strings.Count(first, `"`)%2 == 0 || open > 0 && !strings.ContainsRune(separators, rune(first[open-1])) {
		return 0
	}
	for i, line := range following[:min(len(following), maxLinesInCell)] {
		before, after, found := strings.Cut(strings.ReplaceAll(line, `""`, ""), `"`)
		if !found {
			continue
		}
		if (after == "" || strings.ContainsRune(separators, rune(after[0]))) && (before == "" || !strings.ContainsRune(separators, rune(before[len(before)-1]))) {
			return i + 1
		}
		break
	}
	return 0
}

func split(text string, separator rune) []string {
	cells := []string{text}
	if separator != 0 {
		cells = strings.Split(text, string(separator))
	}
	if separator != 0 && strings.Contains(text, `"`) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		if parsed, err := reader.Read(); err == nil {
			cells = parsed
		}
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// readTable reads one address a line, a hosts file, or a table with or without a header.
func readTable(text string, visit func(row)) (titles []int, err error) {
	all := records(text)
	for len(all) > 0 && len(titles) < maxTitleLines {
		if h, separator, found := headerIn(all[0].text); found {
			readUnderHeader(all, h, separator, visit)
			return titles, nil
		}
		if len(all) == 1 || !isTitle(all[0]) {
			break
		}
		titles, all = append(titles, all[0].line), all[1:]
	}
	return titles, readBare(all, visit)
}

func headerIn(text string) (best header, separator rune, found bool) {
	most := 0
	for _, candidate := range separators {
		cells := split(text, candidate)
		if h, ok := readHeader(cells); ok && len(cells) > most && !slices.ContainsFunc(cells, isAddress) {
			best, separator, most = h, candidate, len(cells)
		}
	}
	if most == 1 {
		separator = 0
	}
	return best, separator, most > 0
}

// isTitle tells prose or a header in another language from a row with a bad address.
func isTitle(r record) bool {
	for _, row := range bareRows(r, 0) {
		address := row.cells[addressColumn]
		_, err := site.GuessRule(address)
		if row.err != nil || isAddress(address) {
			return false
		}
		if !strings.Contains(address, " ") && (site.ProblemOf(err) != site.NotASite || strings.ContainsAny(address, "./<")) {
			return false
		}
	}
	return true
}

func readUnderHeader(all []record, h header, separator rune, visit func(row)) {
	width := len(split(all[0].text, separator))
	for _, r := range all[1:] {
		switch {
		case r.text == all[0].text:
		case separator == 0:
			visit(h.row(r.line, []string{unquote(inlineComment.ReplaceAllString(r.text, ""))}))
		default:
			cells := split(r.text, separator)
			parsed := h.row(r.line, cells)
			// Too many cells mean that an unquoted address may have been cut at a separator.
			if len(cells) > width && strings.Join(cells[width:], "") != "" && hasPath(parsed.cells[addressColumn]) {
				parsed.cells[addressColumn], parsed.err = r.text, AmbiguousSplit
			}
			visit(parsed)
		}
	}
}

func unquote(text string) string {
	if len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}
