//go:build slow

package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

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
