//go:build slow && unix

package e2e

import (
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestCopyIntoPostgres(t *testing.T) {
	onlyOnPostgres(t)
	d := deploy(t)
	fixture, err := os.ReadFile("../store/testdata/format-5.db")
	testbed.Must(t, err)
	source := d.write("source.db", string(fixture))
	d.settings["STORE_URL"] = source
	d.run("migrate")
	contents := func() string {
		return d.run("exclude", "export", "--format", "json") + d.run("pages", "export") + d.run("token", "list") + d.run("keys", "list") + d.run("pages", "search", "walrus")
	}
	before := contents()
	d.run("copy", d.storeURL)
	d.wantFailure(1, "has been used", "copy", d.storeURL)
	for _, table := range strings.Fields("changes audit sites urls origins fetches pages texts cases case_targets messages staff proofs policies") {
		rows := testbed.Count(t, source, "SELECT count(*) FROM "+table)
		testbed.Equal(t, table, []int{testbed.Count(t, d.storeURL, "SELECT count(*) FROM "+table), min(rows, 1)}, []int{rows, 1})
	}
	d.settings["STORE_URL"] = d.storeURL
	testbed.Equal(t, "contents", contents(), before)
	d.run("seed", "add", "new.test")
	testbed.Equal(t, "a new case", d.serve("--no-crawl").post("/takedown", url.Values{"urls": {"new.test"}, "reason": {"other"}}).status, 303)
}

func TestMetricsArePrivateAndNameNobody(t *testing.T) {
	d := deploy(t)
	d.settings["SERVER_METRICS_LISTEN"] = "127.0.0.1:0"
	s := d.serve()
	d.keepCrawling("a.test")()
	s.optOut("b.test")
	private := &server{t: t, url: "http://" + s.await(t, `serving metrics" address=(\S+)`)}
	metrics := private.get("/metrics").body
	testbed.Contains(t, metrics, `doorstep_outcomes_total{outcome="kept"}`, `doorstep_http_requests_total{code="200",listener="public"} 1`,
		"doorstep_exclusion_changes_total 1", "doorstep_workers 1", "doorstep_store_up 1")
	testbed.Lacks(t, metrics, ".test", "127.0.0.1")
	testbed.Equal(t, "metrics on the public address", s.get("/metrics").status, 404)
}

func TestDoctorSaysHowToFixEachProblem(t *testing.T) {
	d := deploy(t)
	examine := func(status int, pieces ...string) {
		t.Helper()
		stdout, _, got := d.try("doctor")
		testbed.Equal(t, "status", got, status)
		testbed.Contains(t, stdout, pieces...)
	}
	d.settings["BOT_SIGNATURE"] = "ietf"
	d.run("exclude", "add", "gone.test") // creates the store
	d.run("pause")
	examine(1, "public_url is not set", "fix: set it to a mailbox", `fix: run "doorstep keys create"`, `fix: run "doorstep resume"`)
	address := freeAddress(t)
	d.set(map[string]string{"SERVER_LISTEN": address, "SERVER_PUBLIC_URL": "http://" + address, "BOT_CONTACT": "bot@example.org"})
	d.run("keys", "create")
	examine(1, "not at its public URL", "cannot find the signing key")
	d.serve()
	examine(0, "the bot page answers", "the signing key is published", "is not https")
	d.settings["STORE_URL"] = d.write("junk.db", strings.Repeat("junk", 2000))
	examine(1, "not a database", "restore a backup")
	testbed.Contains(t, d.run("--version"), "doorstep ")
}

// The runtime ends on SIGQUIT as it does after a panic.
func TestACrashIsNotTakenForABadConfiguration(t *testing.T) {
	s := deploy(t).serve("--no-crawl")
	s.stop(syscall.SIGQUIT)
	testbed.Equal(t, "the end", s.ProcessState.String(), "signal: aborted")
}
