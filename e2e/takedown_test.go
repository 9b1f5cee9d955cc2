package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const password = "correct horse battery"

func (s *server) setupLink() string { return s.await(s.t, `http://\S+/staff/setup/\w+`) }

// signIn creates the first administrator and returns the header that carries the session.
func (s *server) signIn() string {
	s.t.Helper()
	cookie, _, _ := strings.Cut(s.post(s.setupLink(), url.Values{"name": {"admin"}, "password": {password}}).header.Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
}

func (b *browser) signIn(s *server, name, password string) {
	b.t.Helper()
	b.visit(s.url + "/staff")
	b.fill("#name", name)
	b.fill("#password", password)
	b.follow("main button")
}

func TestTakedownFromRequestToDeletion(t *testing.T) {
	const marker = "zanzibarquokka"
	d := deploy(t)
	d.set(map[string]string{"CRAWL_KEEP": "pages", "CRAWL_REVISIT": "1s", "CRAWL_MIN_REVISIT": "1s", "CRAWL_MAX_REVISIT": "1s", "CASES_WEBHOOK": d.URL("hook.test/in")})
	d.settings["CASES_UNDO"] = "0s"
	d.Reply("hook.test/in", http.StatusNoContent, "")
	d.Page("a.test/", "home", "/blog/1", d.SecureURL("www.a.test/%62log/2"), "/blogger")
	d.Page("a.test/blog/1", "first "+marker)
	d.Page("www.a.test/blog/2", strings.Repeat("long "+marker+" ", 2000))
	d.Page("a.test/blogger", "innocent")
	s, b := d.serve(), openBrowser(t)
	d.run("seed", "add", d.URL("a.test/"))
	testbed.Eventually(t, "the crawl", func() bool { return strings.Count(d.run("pages", "export"), "\n") == 4 })
	testbed.Equal(t, "hits", strings.Count(d.run("pages", "search", marker), "\n"), 2)
	testbed.Contains(t, d.storeBytes(), marker)

	b.visit(s.url)
	b.fill("#site", "a.test/blog")
	b.follow("main button")
	b.follow(`a[href*="/takedown?"]`)
	b.tick(`[value="privacy"]`)
	b.fill("#details", "Confidential words")
	b.tick("#urgent")
	b.follow("main form button")
	caseLink := b.location()

	b.visit(s.setupLink())
	b.fill("#name", "Reviewer")
	b.fill("#password", password)
	b.follow("main button")
	b.follow("header button")
	b.signIn(s, "reviewer", password)
	b.follow(`nav a[href$="/cases"]`)
	testbed.Contains(t, b.text("tbody"), "Urgent", "a.test/blog")
	b.follow("tbody a")
	testbed.Contains(t, b.text("#touched"), "2 stored pages", "/blog/1", "/blog/2")
	b.fill("#message", "Is all of the blog yours?")
	b.follow(`[value="ask"]`)

	b.visit(caseLink)
	testbed.Contains(t, b.text("main"), "Is all of the blog yours?", "Waiting for the requester")
	b.fill("#message", "All of it")
	b.follow("main form button")
	b.visit(s.url + "/staff/cases/1")
	testbed.Contains(t, b.text("main"), "All of it", "Confidential words")
	b.fill("#message", "Removed as you asked")
	b.follow(`[value="approve"]`)
	approved := time.Now()

	b.visit(caseLink)
	testbed.Contains(t, b.text("main"), "Approved", "2 stored pages were deleted", "Removed as you asked")
	testbed.Lacks(t, d.storeBytes()+d.run("pages", "export")+d.run("pages", "export", "--format", "warc"), marker, caseLink[strings.LastIndex(caseLink, "/")+1:])
	testbed.Equal(t, "hits", d.run("pages", "search", marker), "")
	testbed.Contains(t, d.run("pages", "search", "innocent"), "/blogger")
	d.awaitMore(6, "a.test")
	for _, request := range d.Requests() {
		if request.Start.After(approved) && strings.HasPrefix(request.Target, "/blog/") {
			t.Errorf("%s was requested again", request.Target)
		}
	}
	b.visit(s.url + "/staff/audit")
	testbed.Contains(t, b.text("tbody"), "Approved", "case 1: 2")
	testbed.Lacks(t, b.text("tbody")+s.log(), "Confidential", "Removed as", "/case/")
	testbed.Eventually(t, "calls for the case, the reply and the decision", func() bool { return d.Paths("hook.test") == "/in /in /in" })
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

func TestImportReportsEveryRejectedRow(t *testing.T) {
	d := deploy(t)
	d.run("exclude", "add", "a.test")
	stdout, stderr, status := d.try("exclude", "import", d.write("list.csv", "Site;Date\r\nwww.a.test;\r\nb.test/me;\r\nco.uk;\r\n*.c.test;2020-01-02\r\n"))
	testbed.Equal(t, "result", fmt.Sprint(stdout, status), "added 2, already present 1, rejected 1\n1")
	testbed.Contains(t, stderr, `line 4: "co.uk": a public suffix`, "that section only")
	for _, format := range []string{"csv", "json"} {
		saved, source := d.run("exclude", "export", "--format", format), d.storeURL
		d.settings["STORE_URL"] = testbed.StoreURL(t)
		d.run("exclude", "import", d.write("saved", saved))
		testbed.Equal(t, "after a round trip", d.run("exclude", "export", "--format", format), saved)
		d.settings["STORE_URL"] = source
	}
	testbed.Equal(t, "seeds", d.run("seed", "import", d.write("seeds.txt", "\ufeffb.test/you\r\nb.test/me/1\r\nb.test/you")), "added 1, already present 1, rejected 0, excluded 1\n")
}
