package handlers

import (
	"html"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func TestNothingIsLostOrDoneByChangingTheLanguage(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.Submissions, c.Server.OptOutsPerHour, c.Cases.PerHour = true, 1, 1 })
	link := r.ProveInDNS("own.test")
	caseLink := r.Create("/report", "case_url", url.Values{"kind": {"security"}, "details": {"first"}})
	longFile := "User-agent: *\n" + strings.Repeat("Disallow: /closed\n", 200)
	for kept, page := range map[string]webtest.Reply{
		"host.org/~anna":     r.OptOut("host.org/~anna"),
		"me@a.test":          r.OptOut("me@a.test"),
		"one.test two.test":  r.OptOut("one.test two.test"), // past the limit
		"asked.test":         r.Get("/status?site=asked.test"),
		"co.uk":              r.Get("/status?site=co.uk"),
		"What happened":      r.Post("/takedown", url.Values{"details": {"What happened"}}),
		"Past the limit":     r.Post("/report", url.Values{"kind": {"security"}, "details": {"Past the limit"}}),
		"One more message":   r.Post(caseLink, url.Values{"message": {"One more message"}}),
		"Disallow: /short":   r.Post("/robots-test", url.Values{"robots": {"Disallow: /short"}}),
		"<mark>Disallow: /c": r.Post("/robots-test", url.Values{"robots": {longFile}, "urls": {"/closed"}}),
		"192.0.2.7":          r.Post("/verify", url.Values{"ip": {"192.0.2.7"}}),
		"org.uk":             r.Post("/owner", url.Values{"site": {"org.uk"}}),
		"com.au":             r.Post("/submit", url.Values{"site": {"com.au"}}),
		"<h1>shop.own.test":  r.Get(link + "?site=shop.own.test"),
		"/*.pdf":             r.Post(link, url.Values{"action": {"exclude"}, "path": {"/*.pdf"}}),
		"own.test/old":       r.Post(link, url.Values{"action": {"exclude"}, "path": {"/old"}, "delete": {"1"}}),
	} {
		r.Clock.Advance(2 * time.Hour) // so that no limit is what keeps it from being done
		german := r.Press(page, "Deutsch", nil)
		_, content, _ := strings.Cut(html.UnescapeString(german.Body), "<main")
		if !strings.Contains(german.Body, `<html lang="de"`) || !strings.Contains(content, kept) {
			t.Errorf("%q is lost:\n%s", kept, german.Text())
		}
	}
	testbed.Equal(t, "exclusions, cases and messages", []int{r.Count("exclusions"), r.Count("cases"), r.Count("messages")}, []int{0, 1, 1})
}

func TestAnAddressOfAPersonStaysOutOfLinks(t *testing.T) {
	r := newRig(t, nil)
	for _, typed := range []string{"me@a.test", "a.test,me@b.test", "https://me:secret@a.test/~me"} {
		testbed.Lacks(t, r.OptOut(typed).Body, "me%40", "secret%40")
	}
}

func TestBackShowsFormsAgainAndAsksAgainForStates(t *testing.T) {
	r := newRig(t, nil)
	for want, pages := range map[string][]webtest.Reply{
		"private, max-age=0": {r.OptOut("a.test/x"), r.Post("/takedown", nil), r.Post("/verify", url.Values{"ip": {"192.0.2.1"}}), r.Get("/report")},
		"no-store":           {r.Follow(r.OptOut("a.test")), r.Get("/status?site=a.test"), r.Get(r.ProveInDNS("a.test"))},
	} {
		for _, page := range pages {
			testbed.Equal(t, "Cache-Control", page.Header.Get("Cache-Control"), want)
		}
	}
}
