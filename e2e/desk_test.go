//go:build slow

package e2e

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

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

func TestConsoleOnItsOwnAddress(t *testing.T) {
	d := deploy(t)
	d.settings["SERVER_STAFF_LISTEN"] = freeAddress(t)
	s := d.serve()
	console := &server{process: s.process, t: t, url: s.await(t, `console=(\S+)/staff`)}
	testbed.Equal(t, "the console on the public address", s.get("/staff/login").status, 404)
	session := console.signIn()
	testbed.Contains(t, console.get("/staff", session).body, "Overview")

	link := strings.TrimSpace(d.run("staff", "add", "helper"))
	testbed.Contains(t, console.get(link).body, "Choose a password for helper")
	d.run("exclude", "add", "--reason", "asked by post", "a.test")
	testbed.Contains(t, console.get("/staff/audit", session).body, "command:", "asked by post", "helper (reviewer)")
	d.run("staff", "disable", "admin")
	testbed.Equal(t, "a disabled account's page", console.get("/staff", session).status, 303)
}
