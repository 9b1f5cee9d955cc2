//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func numbered(pattern string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf(pattern, i))
	}
	return names
}

// sendList returns the path of the list's status.
func (s *server) sendList(names ...string) string {
	var links map[string]string
	testbed.Must(s.t, json.Unmarshal([]byte(s.post("/opt-out/bulk", url.Values{"site": names}, wantJSON).body), &links))
	_, link, _ := strings.Cut(links["status_url"], "/opt-out/bulk/")
	return "/opt-out/bulk/" + link
}

func (s *server) awaitList(link string) (status string) {
	testbed.Eventually(s.t, "the check", func() bool {
		status = s.get(link, wantJSON).body
		return strings.Contains(status, `"done":true`)
	})
	return status
}

func TestAListIsFinishedAfterAKill(t *testing.T) {
	d := deploy(t)
	names := numbered("customer-%d.test", 300)
	for _, name := range names {
		d.DNS.SetAlias("_doorstep."+name, "_doorstep.host.test")
	}
	d.DNS.SetTexts("_doorstep.host.test", "v=doorstep1; refuse=all")
	release := d.DNS.Hold(t, "_doorstep."+names[0])
	first := d.serve("--no-crawl")
	link := first.sendList(names...)
	testbed.Eventually(t, "progress", func() bool { return strings.Contains(first.get(link, wantJSON).body, `"stopped"`) })
	first.kill()
	release()
	testbed.Exec(t, d.storeURL, `UPDATE bulk_lists SET busy_until = busy_until - 10000`) // in place of waiting for the turn to run out

	second := d.serve("--no-crawl")
	testbed.Equal(t, "stopped", strings.Count(second.awaitList(link), `"stopped"`), len(names))
	testbed.Equal(t, "exclusions", len(strings.Fields(d.run("exclude", "export"))), len(names))
	testbed.Lacks(t, first.log()+second.log(), link, "burst")
}

func TestMadeUpNamesDoNotFloodADomainsDNS(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	s := d.serve("--no-crawl")
	link := s.sendList(numbered("made-up-%d.victim.test", 10_000)...)
	testbed.Equal(t, "sites", strings.Count(s.awaitList(link), `"no_record"`), 10_000)
	testbed.Equal(t, "questions", d.DNS.AskedBelow("victim.test"), 200)
	if size := len(s.get(link).body); size > 20_000 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestAHostUploadsAListAndChecksItAgainOnAPhone(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	s, b := d.serve("--no-crawl"), openBrowser(t)
	b.visit(s.url + "/opt-out/bulk")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{d.write("sites.csv", "domain,customer\na.test,Anna Example\n")}))
	b.switchTo("de")
	testbed.Contains(t, b.value("#site"), "a.test")
	b.follow("#main-form button.wide")
	link := strings.TrimPrefix(b.location(), s.url)
	s.awaitList(link)
	b.visit(s.url + link)
	testbed.Contains(t, b.text("#records"), `_doorstep.a.test. IN TXT "v=doorstep1; refuse=all"`)
	testbed.Lacks(t, b.text("main"), "Anna")

	d.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=all")
	b.follow("main form button")
	testbed.Contains(t, s.awaitList(link), `"stopped"`)
}

func TestEveryScreenOfAListIsAccessible(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	d.DNS.SetTexts("_doorstep.all.test", "v=doorstep1; refuse=all")
	d.DNS.SetTexts("_doorstep.some.test", "v=doorstep1; refuse=train-ai")
	d.DNS.SetFailing("_doorstep.failing.test", true)
	s, look := d.serve("--no-crawl"), openThoroughInspector(t)
	s.optOut("form.test")
	running := s.sendList("all.test", "b.test")
	s.awaitList(running)
	testbed.Exec(t, d.storeURL, `UPDATE bulk_lists SET busy_until = started_at + 3600000`) // as if another process were checking it
	rows := []string{"Our sites", "domain", "all.test", "*.some.test", "failing.test", "form.test", "bücher.test", "a.test/blog", "93.184.216.34", "||a.test/ads"}
	done := s.sendList(strings.Join(append(rows, numbered("s%d.test", 21)...), "\n"))
	s.awaitList(done)

	const send = "#main-form button.wide"
	screens := []screen{
		{"bulk", "/opt-out/bulk", ""}, {"bulk-empty", "/opt-out/bulk?use=train-ai", send},
		{"bulk-running", running, ""}, {"bulk-not-done", running + "/results.csv", ""}, {"bulk-done", done, ""},
		{"bulk-pointer", "/opt-out?site=" + url.QueryEscape(strings.Join(numbered("s%d.test", 101), "\n")), send},
	}
	for _, language := range languagesInBrowser(t) {
		look.setSchemeFor(language)
		start := s.url + "/" + language.Tag
		for _, screen := range screens {
			look.show(start+screen.path, screen.press)
			look.check(screen.name, language.Tag)
		}
		look.visit(start + "/opt-out")
		inspect[bool](look.browser, `document.querySelector("#site").value = "a.test ".repeat(10000), true`)
		look.follow(send)
		look.check("bulk-too-large", language.Tag)
	}
}
