package export

import (
	"bufio"
	"regexp"
	"strings"
)

// userText keeps a spreadsheet from reading what someone typed as a formula, a number or a date.
func userText(text string) string {
	if startsAFormula.MatchString(text) || looksLikeAValue.MatchString(text) {
		return "'" + text
	}
	return text
}

// partOfAValue is whatever may stand beside the digits of a number, a date or a time.
const partOfAValue = `(?:[\s\p{Z}\d.,:/%$€£()et+-]|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*)*`

var (
	startsAFormula  = regexp.MustCompile(`^[\s\p{Z}]*[=+\-@＝＋－＠]|^[\t\r\n']`)
	looksLikeAValue = regexp.MustCompile(`(?i)^(?:true|false|` + partOfAValue + `\d` + partOfAValue + `)$`)
)

// writeQuoted quotes every cell, since spreadsheets also split at semicolons and tabs.
func writeQuoted(out *bufio.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	_, _ = out.WriteString(strings.Join(cells, ",") + "\r\n") // Flush reports it
}
