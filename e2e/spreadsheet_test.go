//go:build slow

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// openInLibreOffice returns each file as LibreOffice reads it, with formulas and numbers detected, in its flat XML format.
func openInLibreOffice(d *deployment, paths ...string) (sheets []string) {
	folder := d.TempDir()
	convert := exec.CommandContext(d.Context(), need(d.T, "soffice"), append([]string{
		"-env:UserInstallation=file://" + folder, "--headless", "--infilter=CSV:44/59/9,34,76,1,,1033,false,true,,,false,,true",
		"--convert-to", "fods", "--outdir", folder,
	}, paths...)...)
	if output, err := convert.CombinedOutput(); err != nil {
		d.Fatalf("%v\n%s", err, output)
	}
	for _, path := range paths {
		sheet, err := os.ReadFile(filepath.Join(folder, strings.TrimSuffix(filepath.Base(path), ".csv")+".fods"))
		testbed.Must(d, err)
		sheets = append(sheets, string(sheet))
	}
	return sheets
}

func TestExportsOpenInLibreOfficeWithTextAsText(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	s := d.serve("--no-crawl")
	session := s.signIn()
	reasons := []string{"=1+1", "+SUM(1)", "-2", "@now", "x;=2+2", "007", "1/2", "1e5", "50%", "TRUE", "12:30", "Dec 5", "3 PM", "Müller 日本"}
	for i, reason := range reasons {
		s.post("/staff/exclusions", url.Values{"targets": {fmt.Sprintf("s%d.test/=cmd;=3+3,x", i)}, "scope": {"url"}, "why": {reason}}, session)
	}
	s.post("/takedown", url.Values{"urls": {"a.test"}, "reason": {"legal"}})
	sheets := openInLibreOffice(d,
		d.write("audit.csv", s.get("/staff/audit/export", session).body),
		d.write("exclusions.csv", d.run("exclude", "export", "--format", "csv")),
		d.write("report.csv", s.get("/staff/report/export?from=2000-01-01", session).body),
		d.write("control.csv", "=1+1\n"))
	audit, exclusions, report, control := sheets[0], sheets[1], sheets[2], sheets[3]
	testbed.Contains(t, control, "table:formula")
	testbed.Lacks(t, audit+exclusions+report, "table:formula")
	for _, reason := range reasons {
		if !regexp.MustCompile(`value-type="string">\s*<text:p>(&apos;)?` + regexp.QuoteMeta(reason) + `<`).MatchString(audit) {
			t.Errorf("%q is not in a cell of text", reason)
		}
	}
	testbed.Contains(t, exclusions, "s0.test/=cmd;=3+3,x")
	testbed.Contains(t, report, "<text:p>undecided</text:p>", `office:value="1"`)
}
