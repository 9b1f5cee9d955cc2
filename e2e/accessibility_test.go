//go:build slow

package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/locales"
)

// screen is a page, or the page that pressing a button on it leads to.
type screen struct {
	name, path string
	press      string
}

// publicScreens also returns the path of a proven owner's page.
func publicScreens(s *server, d *deployment) (screens []screen, owner string) {
	private := func(path, key string, form url.Values) string {
		return strings.TrimPrefix(decode[map[string]string](s.t, s.post(path, form, wantJSON).body)[key], s.url)
	}
	newOwner := func(name string) string { return private("/owner", "owner_url", url.Values{"site": {name}}) }
	proved := proveTwice(s, d)[0]
	s.post("/opt-out", url.Values{"site": {"a.test/~anna"}, "scope": {"prefix"}})
	undoable := s.post("/opt-out", url.Values{"site": {"bücher.example host.example/~anna c.example d.example"}, "scope": {"prefix"}}).header.Get("Location")
	s.optOut("shop.a.test")
	s.post(proved, url.Values{"action": {"exclude"}, "path": {"/private"}})
	takedown := private("/takedown", "case_url", url.Values{"urls": {"a.test/1/ a.test/2"}, "reason": {"privacy"}, "details": {"Please remove this."}, "urgent": {"1"}})
	lift := private("/report", "case_url", url.Values{"kind": {"lift"}, "urls": {"gone.example"}})
	removed := private("/takedown", "case_url", url.Values{"urls": {"a.test/3"}, "reason": {"copyright"}, "name": {"Example Press"}, "good_faith": {"1"}})
	private("/report", "case_url", url.Values{"kind": {"traffic"}, "urls": {"a.test"}, "details": {"Too fast."}})
	const button = "main form button"
	return []screen{
		{"home", "/", ""}, {"opt-out-mistake", "/", button}, {"done", "/opt-out/done?site=gone.example", ""}, {"not-found", "/nowhere", ""},
		{"status", "/status?site=a.test", ""}, {"status-mistake", "/status?site=co.uk", ""},
		{"takedown", "/takedown", ""}, {"takedown-mistake", "/takedown", button}, {"report-mistake", "/report?kind=impostor", button},
		{"case", takedown, ""}, {"case-mistake", takedown, button}, {"case-lift", lift, ""}, {"case-decided", removed, ""},
		{"tester-mistake", "/robots-test", button}, {"tester", "/robots-test?site=a.test&urls=/closed/1%0A/open", ""},
		{"verify", "/verify?ip=192.0.2.1%0A93.184.216.34%0A10.0.0.1%0Anothing", ""}, {"verify-mistake", "/verify", button}, {"receipt-mistake", "/receipt/check", button},
		{"owner-mistake", "/owner", button}, {"owner-proof", newOwner("b.test"), `[value="dns"]`}, {"owner-excluded", newOwner("gone.example"), ""},
		{"question", "/opt-out?site=a.test/~anna/cv/index.html", ""}, {"question-typo", "/opt-out?site=www.my+shop.de", ""},
		{"question-list-mistake", "/opt-out?site=a.test+example.con+host.org/%23/anna", ".answers button"}, {"opt-out-list", "/opt-out?site=a.test%0Aco.uk", ""},
		{"done-undo", undoable, ""}, {"tester-change", "/robots-test?site=a.test&change=block_folder&folder=drafts", ""},
		{"owner-opted-out", proved + "?site=shop.a.test", ""}, {"field-refused", "/opt-out?site=a.test&scope=domain", ""},
		{"owner-end", proved, ".link button"}, {"submitted", "/submit/status?site=a.test", ""},
		{"owner", proved + "?why=/1", ""}, {"owner-path-mistake", proved, "#exclude button"}, {"submit-mistake", "/submit", button},
	}, proved
}

var staffScreens = []screen{
	{"overview", "/", ""}, {"queue", "/cases", ""}, {"case", "/cases/1", ""}, {"case-mistake", "/cases/1", `[value="reject"]`}, {"case-lift", "/cases/2", ""},
	{"new-case-mistake", "/cases/new", "main button"}, {"exclusions", "/exclusions", ""}, {"burst", "/exclusions/burst", ""},
	{"lift", "/exclusions/lift?scope=site&source=form&target=gone.example", ""}, {"import-mistake", "/exclusions/import", "main button"},
	{"export", "/exclusions/export?format=squid", ""}, {"sites", "/sites", ""}, {"site", "/sites/a.test", ""}, {"site-search", "/sites/a.test?q=test", ""},
	{"end-link", "/sites/a.test/links/1", ""}, {"page", "/pages/1", ""}, {"audit", "/audit", ""}, {"people", "/people", ""}, {"invitation", "/people", "tbody button"}, {"tokens", "/tokens", ""},
	{"case-decided", "/cases/3", ""}, {"case-traffic", "/cases/4", ""}, {"find-pages", "/pages?case=1&q=test", ""}, {"hold", "/cases/1/hold", ""},
	{"end-hold", "/cases/3/release", ""}, {"lift-takedown", "/exclusions/lift?scope=url&source=case&target=a.test/3", ""},
	{"crawl", "/status", ""}, {"seeds", "/seeds", ""}, {"why", "/why?url=a.test/closed/1", ""}, {"export-pages", "/pages/export", ""},
	{"remove-seed", "/seeds/remove?url=https://a.test/", ""},
	{"replies", "/replies", ""}, {"report", "/report", ""}, {"account", "/account", ""},
}

// inspector looks at each screen at the narrowest width that WCAG names.
type inspector struct {
	*browser
	axe string
	// isThorough runs axe in every language, and not only in one of each direction.
	isThorough bool
}

func openInspector(t *testing.T) inspector {
	t.Helper()
	axe, err := os.ReadFile(filepath.Join(needModule(t, "axe-core"), "axe.min.js"))
	testbed.Must(t, err)
	look := inspector{browser: openBrowser(t), axe: string(axe)}
	look.allowScripts(true)
	look.resize(320, 640)
	return look
}

// openThoroughInspector loads each page with JavaScript off, and runs axe in every language.
func openThoroughInspector(t *testing.T) inspector {
	t.Helper()
	look := openInspector(t)
	look.isThorough = true
	look.allowScripts(false)
	return look
}

// setSchemeFor lets one pass over the languages see both colour schemes.
func (i inspector) setSchemeFor(language *locales.Printer) {
	if language.RightToLeft {
		i.setScheme("dark")
	} else {
		i.setScheme("light")
	}
}

func (i inspector) show(address, press string) {
	i.visit(address)
	if press != "" {
		i.follow(press)
	}
}

func (i inspector) check(name, tag string) {
	i.t.Helper()
	testbed.Lacks(i.t, i.text("body"), locales.Missing)
	width := inspect[int](i.browser,
		`document.querySelectorAll("details").forEach(d => d.open = true), document.documentElement.scrollWidth`)
	if width > 320 {
		i.t.Errorf("%s in %s is %d px wide", name, tag, width)
	}
	inspect[bool](i.browser, `document.querySelector(".languages").open = false`)
	i.photograph(name + "-" + tag)
	if i.isThorough {
		i.allowScripts(true) // axe itself needs timers
		defer i.allowScripts(false)
	} else if tag != "en" && tag != "ar" {
		return
	}
	found := inspect[[]string](i.browser, i.axe+`;axe.run({preload: false, runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]})
		.then(r => r.violations.flatMap(v => v.nodes.slice(0, 2).map(n => v.id + ": " + n.html.slice(0, 150) + " " + n.failureSummary)))`)
	for _, violation := range found {
		i.t.Errorf("%s in %s: %s", name, tag, violation)
	}
}

func TestEveryScreenIsAccessibleAndFitsASmallPhone(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	d.set(map[string]string{
		"BOT_OPERATOR": "Example Library", "BOT_CONTACT": "bot@example.org", "BOT_IP_RANGES": "192.0.2.0/24", "BOT_FORMER_NAMES": "OldBot", "CRAWL_DAILY_CAP": "12",
		"SERVER_SUBMISSIONS": "true", "SERVER_TOOLS_PER_HOUR": "0", "CASES_BURST": "1", "CASES_FORMAL_NOTICES": "true",
	})
	d.Endless("a.test")
	d.Robots("a.test", "Disallow: /early\nUser-agent: *\nDisalow: /closed/\n")
	d.run("crawl", "--once", d.URL("a.test/"))
	d.run("token", "create", "search")
	d.run("dataset", "filter", d.write("urls.txt", "a.test"), "--out", "clean", "--name", "web-2026")
	s, look := d.serve(), openInspector(t)
	s.optOut("gone.example")
	public, owner := publicScreens(s, d)

	setup := s.setupLink()
	for _, tag := range []string{"ar", "en"} {
		look.visit(setup + "?lang=" + tag)
		look.fill("#name", "admin")
		look.follow("main button")
		look.check("staff-setup-mistake", tag)
		look.signIn(s, "nobody", "wrong")
		look.check("staff-login-mistake", tag)
	}
	s.post("/staff/cases/3", url.Values{"action": {"approve"}, "revision": {"0"}, "hold": {"1"}}, s.signIn())
	look.signIn(s, "admin", password)
	for _, language := range languagesInBrowser(t) {
		look.setSchemeFor(language)
		for _, screen := range public {
			look.show(s.url+"/"+language.Tag+screen.path, screen.press)
			look.check(screen.name, language.Tag)
		}
		look.visit(s.url + "/" + language.Tag + "/receipt/check")
		look.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{d.write("receipt.txt", s.get("/receipt?site=gone.example").body)}))
		look.follow("main button")
		testbed.Contains(t, look.text("main"), "site: gone.example")
		look.check("receipt", language.Tag)
		look.visit(s.url + "/" + language.Tag + owner)
		look.fill("#path", "/")
		look.tick("#delete")
		look.follow("#exclude button")
		look.check("owner-delete", language.Tag)
		look.visit(s.url + "/staff/exclusions/import?lang=" + language.Tag)
		look.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{d.write("list.txt", "Our list\nc.test\nc.test/path\nco.uk")}))
		look.follow("main button")
		look.check("staff-import", language.Tag)
		for _, screen := range staffScreens {
			look.show(s.url+"/staff"+screen.path, screen.press)
			look.check("staff-"+screen.name, language.Tag)
		}
	}
}

// These screens need a crawler that is not running, and a token that was seen long ago.
func TestWaitingScreensAreAccessible(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	s, look := d.serve("--no-crawl"), openInspector(t)
	link := proveTwice(s, d)[0]
	testbed.Exec(t, d.settings["STORE_URL"], `UPDATE proofs SET method = 'file', found_at = 'https://a.test/`+proof.FilePath[1:]+`', seen_at = 1`)
	for tag, scheme := range map[string]string{"en": "light", "ar": "dark"} {
		look.setScheme(scheme)
		look.visit(s.url + "/" + tag + link)
		look.fill("#delay", "60")
		look.follow("#pace button")
		look.must("main [role=status]")
		look.check("owner-check-first", tag)
		look.follow("main .button")
		look.check("owner-pending", tag)
	}
}

func TestDemo(t *testing.T) {
	d := deploy(t)
	d.settings["STORE_URL"] = testbed.StoreURL(t)
	s, b := serving(t, d.start("demo")), openBrowser(t)
	b.resize(1280, 800)
	b.visit(s.url + "/de/")
	testbed.Lacks(t, b.text("main"), "This demo", "the Doorstep demo")
	b.fill("#site", "recipes.example")
	b.follow("main button")
	testbed.Lacks(t, b.text("main"), "Tippfehler")
	b.follow(`[form="undo"]`)
	b.signIn(s, "demo", s.await(t, `Password: +(\w+)`))
	testbed.Eventually(t, "sample pages", func() bool {
		b.visit(s.url + "/staff/cases/1")
		return strings.Contains(b.text("#touched"), "1 stored page")
	})
	for _, path := range []string{"", "cases", "sites/recipes.example", "sites/busy.example", "exclusions"} {
		b.visit(s.url + "/staff/" + path)
		b.photograph("demo-" + strings.ReplaceAll(path, "/", "-"))
	}
	b.visit(s.url + "/staff/cases/1")
	for number := 1; number <= 3; number++ {
		testbed.Contains(t, b.text("h1"), fmt.Sprint("Case ", number))
		b.photograph(fmt.Sprint("demo-case-", number))
		b.fill("#message", "We have seen to it.")
		b.follow(`[value="approve"]`)
		testbed.Contains(t, b.text("main"), fmt.Sprint("Case ", number, " is approved"))
		b.follow("#next")
	}
	testbed.Contains(t, b.text("main"), "Waiting for the requester")
	s.stop(os.Interrupt)
	testbed.Equal(t, "exit status", s.ProcessState.ExitCode(), 0)
	d.wantFailure(1, "there is no store", "exclude", "export") // the demo kept to a store of its own
}

func TestTheScreensOfSeveralBotsAreAccessible(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	d.asLab()
	d.run("token", "create", "trainer", "--bot", "ExampleTrainer")
	s, look := d.serve(), openInspector(t)
	narrow := s.post("/opt-out", url.Values{"site": {"b.test"}, "use": {"train-ai"}}).header.Get("Location")
	s.optOut("a.test")
	owner := proveTwice(s, d)[0]
	s.signIn()
	look.signIn(s, "admin", password)
	for _, language := range languagesInBrowser(t) {
		look.setSchemeFor(language)
		for name, path := range map[string]string{
			"home": "/", "own": "/bots/ExampleTrainer", "done": narrow, "changes": "/changes", "owner": owner,
			"tester": "/robots-test?bot=ExampleTrainer&change=slow&delay=30&robots=User-agent:+*",
		} {
			look.visit(s.url + "/" + language.Tag + path)
			look.check("bots-"+name, language.Tag)
		}
		look.visit(s.url + "/staff/sites/b.test?lang=" + language.Tag)
		look.check("bots-staff-site", language.Tag)
	}
}

func TestTheScreensOfInspectedBotsAreAccessible(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	d.asLab()
	p, look := d.as("ExampleTrainer", d.serveInspecting("--no-crawl")), openInspector(t)
	d.Robots("a.test", "User-agent: ExampleTrainer\nDisallow: /private\nCrawl-delay: 0.1")
	for _, path := range []string{"about", "private/1", "private/1"} {
		p.fetch(d.SecureURL("a.test/" + path))
	}
	owner := proveTwice(p.server, d)[0]
	p.signIn()
	look.signIn(p.server, "admin", password)
	testbed.Eventually(t, "the promises", func() bool { return strings.Contains(p.get(owner).body, "Open to requests") })
	for _, language := range languagesInBrowser(t) {
		look.setSchemeFor(language)
		for name, path := range map[string]string{"owner": "/" + language.Tag + owner, "staff-site": "/staff/sites/a.test?lang=" + language.Tag} {
			look.visit(p.url + path)
			look.check("inspected-"+name, language.Tag)
		}
	}
}
