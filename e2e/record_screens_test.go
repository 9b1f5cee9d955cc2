//go:build slow

package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestEveryScreenOfARecordIsAccessible(t *testing.T) {
	sameOnEitherEngine(t)
	const check = "/opt-out/record?site="
	d := deploy(t)
	d.set(map[string]string{"SERVER_TOOLS_PER_HOUR": "0"})
	s, look := d.serve(), openThoroughInspector(t)
	d.DNS.SetTexts("_doorstep.typo.test", "v=doorstep1; refuse=trian-ai", "doorstep-verification="+strings.Repeat("long", 30), "v=spf1 -all")
	d.DNS.SetFailing("_doorstep.down.test", true)

	look.visit(s.url)
	look.follow(".offer a")
	look.fill("#site", "a.test")
	look.tick("#subdomains")
	look.follow("main button")
	d.DNS.SetTexts("_doorstep.a.test", look.text("#record dd:nth-of-type(3)"))
	look.follow("#finding a")
	testbed.Contains(t, look.text("#finding"), "it says what you chose", "has been excluded")

	s.optOut("shop.a.test")
	lift := s.post("/report", url.Values{"kind": {"lift"}, "urls": {"shop.a.test"}}).header.Get("Location")
	owner := s.post("/owner", url.Values{"site": {"a.test"}}).header.Get("Location")
	d.wantFailure(1, "until the site removes its opt-out record", "exclude", "remove", "--scope", "domain", "a.test")
	d.wantFailure(2, "dns cannot be lifted", "exclude", "remove", "--source", "dns", "a.test")
	for _, language := range languagesInBrowser(t) {
		look.setSchemeFor(language)
		for _, screen := range []screen{
			{"form", "/opt-out/record", ""},
			{"mistake", check + "93.184.216.34", ""},
			{"missing", check + "blog.b.test&use=train-ai", ""},
			{"found", check + "a.test&subdomains=yes", ""},
			{"differs", check + "typo.test&use=train-ai", ""},
			{"inherited", check + "blog.a.test", ""},
			{"no-answer", check + "down.test", ""},
			{"status", "/status?site=a.test", ""},
			{"lift-refused", "/report?kind=lift&urls=a.test", "main form button"},
			{"lift-case", lift, ""},
			{"owner", owner, ""},
		} {
			look.show(s.url+"/"+language.Tag+screen.path, screen.press)
			look.check("record-"+screen.name, language.Tag)
		}
	}
}
