package export

import (
	"bufio"
	"io"
	"iter"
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
