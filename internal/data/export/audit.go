package export

import (
	"bufio"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/store/reports"
)

// Excel takes a file without this for its own code page.
const byteOrderMark = "\ufeff"

// WriteAudit writes entries of the audit log as CSV.
func WriteAudit(w io.Writer, lines iter.Seq2[reports.AuditLine, error]) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(byteOrderMark + "id,at,actor,action,case,sites,subject,reason\r\n") // Flush reports it
	for line, err := range lines {
		if err != nil {
			return err
		}
		var number string
		if line.Case != 0 {
			number = strconv.FormatInt(line.Case, 10)
		}
		var sites []string
		for _, name := range line.Sites {
			sites = append(sites, string(name))
		}
		writeQuoted(out, strconv.FormatInt(line.ID, 10), line.At.Format(time.RFC3339), userText(line.Actor), string(line.Action),
			number, userText(strings.Join(sites, " ")), userText(line.Subject), userText(line.Reason))
	}
	return out.Flush()
}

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
