// Package records writes what staff have done for readers outside the console:
// a site's timeline, the audit log and the transparency report.
package records

import (
	"bufio"
	"regexp"
	"strings"
)

// userText keeps a spreadsheet from reading what someone typed as a formula, a number or a date.
func userText(text string) string {
	if readAsValue.MatchString(text) {
		return "'" + text
	}
	return text
}

var readAsValue = regexp.MustCompile(`^[\s\p{Z}]*[=+\-@＝＋－＠]|^[\t\r\n']|^[\s\p{Z}($€£.,]*\d[\d\s.,:/%$€£()eET+-]*$|^(?i:true|false)$`)

// writeQuoted quotes every cell, since spreadsheets also split at semicolons and tabs.
func writeQuoted(out *bufio.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
	}
	_, _ = out.WriteString(strings.Join(cells, ",") + "\r\n") // Flush reports it
}
