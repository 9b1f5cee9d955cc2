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
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// press sends keys, of which the last leads to another page.
func (b *browser) press(keys string) {
	b.t.Helper()
	testbed.Eventually(b.t, "the focus", func() bool { return inspect[bool](b, "document.activeElement.autofocus") })
	_, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(keys))
	testbed.Must(b.t, err)
}

func TestTheDeskWorksByKeysAndOnAPhone(t *testing.T) {
	d := deploy(t)
	s, b := d.serve("--no-crawl"), openBrowser(t)
	for _, name := range []string{"a.test/1", "b.test/2"} {
		s.post("/takedown", url.Values{"urls": {name}, "reason": {"privacy"}, "details": {"Please."}})
	}
	s.signIn()
	b.signIn(s, "admin", password)
	wantOnFirstScreen := func(selector string) {
		if bottom := inspect[float64](b, b.must(selector)+".getBoundingClientRect().bottom"); bottom > 560 {
			t.Errorf("%s ends at %v px, below a small phone's first screen", selector, bottom)
		}
	}
	wantOnFirstScreen("#switch button")
	b.follow("#switch button")
	testbed.Contains(t, b.text("#switch"), "All crawling is paused")
	wantOnFirstScreen("#switch p")

	b.resize(1280, 800)
	b.visit(s.url + "/staff/cases/1")
	b.press(kb.Tab + kb.Tab + kb.Enter)
	testbed.Contains(t, b.text("main"), "Case 1 is approved")
	b.press(kb.Enter)
	testbed.Contains(t, b.text("h1"), "Case 2")
	testbed.Contains(t, d.run("exclude", "check", "a.test/1", "b.test/2"), "excluded https://a.test/1", "allowed https://b.test/2")
}

func TestHistoryReportAndTheCasesScope(t *testing.T) {
	d := deploy(t)
	d.settings["CASES_UNDO"] = "0s"
	d.Page("a.test/", "home")
	d.run("crawl", "--once", d.URL("a.test/"))
	s := d.serve("--no-crawl")
	s.post("/takedown", url.Values{"urls": {"a.test"}, "reason": {"legal"}, "details": {"Confidential"}})
	bearer := func(args ...string) string {
		return "Authorization: Bearer " + strings.TrimSpace(d.run(append([]string{"token", "create"}, args...)...))
	}
	testbed.Equal(t, "a default token", s.get("/api/v1/cases", bearer("usual")).status, 403)
	decided := s.do("POST", "/api/v1/cases/1/decision", `{"decision":"approve","revision":0}`, bearer("desk", "--scope", "cases"), "Content-Type: application/json")
	testbed.Equal(t, "the decision", decided.status, 200)
	s.optOut("a.test")

	var events []string
	for line := range strings.Lines(d.run("history", "https://www.a.test/x", "--json")) {
		events = append(events, decode[struct{ Event string }](t, line).Event)
	}
	testbed.Equal(t, "events", strings.Join(events, " "), "last_request case_opened approve exclude pages_deleted opt_out")
	testbed.Contains(t, d.run("history", "a.test"), "case 1, takedown, legal", "pages: 1")
	testbed.Lacks(t, d.run("history", "a.test"), "Confidential")

	tomorrow := time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	testbed.Contains(t, d.run("report", "--from", "0001-01-01", "--to", tomorrow), "\ntakedown,legal,approved,1,0,")
	d.wantFailure(2, "not a date", "report", "--from", "1/2/2030", "--to", tomorrow)
	d.wantFailure(2, "before --from", "report", "--from", tomorrow, "--to", "2000-01-01")

	secret := d.run("keys", "webhook")
	testbed.Contains(t, secret, "whsec_")
	testbed.Equal(t, "the secret again", d.run("keys", "webhook"), secret)
	testbed.Lacks(t, d.run("keys", "webhook", "--replace"), secret)
}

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
	if testbed.OnPostgres() {
		t.Skip("the files are the same on either engine")
	}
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

func TestCommandsSayWhatStandsInTheWay(t *testing.T) {
	d := deploy(t)
	s := d.serve("--no-crawl")
	session := s.signIn()
	s.post("/takedown", url.Values{"urls": {"a.test"}, "reason": {"legal"}})
	s.post("/staff/cases/1", url.Values{"action": {"approve"}, "revision": {"0"}, "hold": {"1"}}, session)
	_, notes, _ := d.try("exclude", "remove", "--source", "case", "a.test")
	testbed.Contains(t, notes, "in case 1 (legal)", "under a legal hold")
	s.post("/staff/cases/1/release", url.Values{"ending": {"restore"}, "why": {"settled"}}, session)
	testbed.Contains(t, d.run("history", "a.test"), "ending: restore")

	// The server answers at this address, but is no sign-on provider.
	d.set(map[string]string{"SIGNIN_OIDC_ISSUER": s.url, "SIGNIN_OIDC_CLIENT_ID": "doorstep", "SIGNIN_ADMIN_GROUPS": "ops"})
	examination, _, _ := d.try("doctor")
	testbed.Contains(t, examination, "check signin.oidc_issuer")

	delete(d.settings, "SIGNIN_OIDC_ISSUER")
	delete(d.settings, "SIGNIN_OIDC_CLIENT_ID")
	delete(d.settings, "SIGNIN_ADMIN_GROUPS")
	s.kill()
	testbed.Exec(t, d.storeURL, `UPDATE staff SET identity = 'at the provider'`)
	d.serve("--no-crawl").await(t, "every administrator uses single sign-on")
}
