//go:build slow

package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAnOwnerFindsAPageAndDeletesItOnAPhone(t *testing.T) {
	d := deploy(t)
	d.Page("a.test/", "welcome", "/diary")
	d.Page("a.test/diary", "about the xylophone")
	d.run("crawl", "--once", d.URL("a.test/"))
	s, b := d.serve(), openBrowser(t)
	link := proveTwice(s, d)[0]
	s.optOut("a.test")

	b.visit(s.url + link)
	b.follow(`main a[href*="/pages"]`)
	b.fill("#q", "Xylo*")
	b.follow("[role=search] button")
	b.tick(`[name="urls"]`)
	b.switchTo("de")
	b.follow("#main-form button.danger")
	testbed.Contains(t, b.text("main"), "a.test/diary")
	b.follow(`[name="confirm"]`)

	outcome := strings.TrimPrefix(b.location(), s.url)
	testbed.Eventually(t, "the deletion", func() bool { return strings.Contains(s.get(outcome, wantJSON).body, `"pages_deleted":1`) })
	testbed.Lacks(t, d.storeBytes(), "xylophone")
	download := s.get(link + "/pages.jsonl").body
	testbed.Equal(t, "lines", strings.Count(download, "\n"), 1)
	testbed.Contains(t, download, "welcome")
}

func TestEveryScreenOfAnOwnersPagesIsAccessible(t *testing.T) {
	sameOnEitherEngine(t)
	d := deploy(t)
	d.set(map[string]string{"CRAWL_MIN_DELAY": "1ms", "SERVER_TOOLS_PER_HOUR": "0"})
	paths := []string{"/b%C3%BCcher/" + strings.Repeat("long", 40)}
	for count := range 51 {
		paths = append(paths, "/x/"+strings.Repeat("i", count+1))
	}
	d.Page("a.test/", "Our garden", paths...)
	for _, path := range paths {
		route, _ := url.PathUnescape("a.test" + path)
		d.Reply(route, 200, "<title>يوميات الحديقة</title><p>What grew in the garden at "+route, "Content-Type: text/html; charset=utf-8")
	}
	d.run("crawl", "--once", d.URL("a.test/"))
	d.run("exclude", "add", "closed.a.test")
	s, look := d.serve("--no-crawl"), openThoroughInspector(t)
	link := proveTwice(s, d)[0]
	s.optOut("a.test")
	deleted := s.post(link, url.Values{"action": {"delete"}, "urls": {d.URL("a.test/x/i")}, "q": {"our"}, "confirm": {"1"}}).header.Get("Location")

	const deleteButton = "#main-form button.danger"
	list := link + "/pages"
	screens := []screen{
		{"pages", list, ""}, {"pages-next", list, `[rel="next"]`}, {"pages-none-ticked", list + "?q=bücher", deleteButton},
		{"pages-none-found", list + "?q=walrus", ""}, {"pages-mistake", list + "?q=*", ""}, {"pages-deleted", deleted, ""},
		{"pages-not-listed", list + "?site=closed.a.test", ""}, {"pages-refused", list + "?site=b.test", ""},
		{"pages-empty", list + "?site=new.a.test", ""},
	}
	for _, language := range languagesInBrowser(t) {
		look.setSchemeFor(language)
		start := s.url + "/" + language.Tag
		for _, screen := range screens {
			look.show(start+screen.path, screen.press)
			look.check(screen.name, language.Tag)
		}
		look.visit(start + list + "?q=bücher")
		look.tick(`[name="urls"]`)
		look.follow(deleteButton)
		look.must(`[name="confirm"]`)
		look.check("pages-warning", language.Tag)
	}
}
