package e2e

import (
	"maps"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestOneRecordStopsTwoDoorsteps(t *testing.T) {
	first := deploy(t)
	second := *first
	second.storeURL = testbed.StoreURL(t)
	second.settings = maps.Clone(first.settings)
	second.settings["STORE_URL"] = second.storeURL
	both := []*deployment{first, &second}
	crawlADayLater := func() {
		for _, d := range both {
			testbed.Exec(t, d.storeURL, `UPDATE exclusions SET ask_at = ask_at - 86400000`)
			d.run("crawl", "--once")
		}
	}
	first.Page("*", "text")
	first.DNS.SetAlias("_doorstep.a.test", "_doorstep.host.test")
	first.DNS.SetTexts("_doorstep.host.test", "v=doorstep1; refuse=all")
	for _, d := range both {
		d.run("crawl", "--once", d.URL("a.test/"))
		testbed.Equal(t, "the export", d.run("exclude", "export"), "a.test\n")
	}

	first.DNS.SetTexts("_doorstep.host.test")
	first.DNS.SetFailing("_doorstep.a.test", true)
	crawlADayLater()
	testbed.Equal(t, "connections", first.Connections(), 0)

	first.DNS.SetFailing("_doorstep.a.test", false)
	crawlADayLater()
	testbed.Equal(t, "requests once it is gone", strings.Count(first.Paths("a.test"), "/robots.txt"), 2)
}
