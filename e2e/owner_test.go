//go:build slow

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestOwnerProvesControlSlowsDownOptsOutAndLifts(t *testing.T) {
	d := deploy(t)
	s, b := d.serve(), openBrowser(t)
	d.keepCrawling("a.test")()

	b.visit(s.url)
	b.follow(`#tools a[href$="/owner"]`)
	b.fill("#site", "www.a.test")
	b.follow("main button")
	link := b.location()
	b.follow(`[value="dns"]`)
	testbed.Contains(t, b.text("main"), "The token was not found")
	record := b.text(".facts dd:last-child pre")
	testbed.Lacks(t, link, strings.TrimPrefix(record, "doorstep-verification="))
	d.DNS.SetTexts(b.text(".facts dd pre"), "v=spf1 -all", record)
	b.follow(`[value="dns"]`)
	testbed.Contains(t, b.text("main"), "Being crawled", "5, on a scale", d.URL("a.test/"))

	b.fill("#delay", "1")
	b.follow("#pace button")
	slowed := len(d.Requests("a.test")) + 1
	d.awaitMore(4, "a.test")
	gap := testbed.ShortestGap(d.Requests("a.test")[slowed:])
	if gap < time.Second {
		t.Errorf("a gap of %s after the owner asked for a second", gap)
	}

	b.visit(s.url)
	b.fill("#site", "a.test")
	b.follow("main button")
	confirmed := time.Now()
	d.keepCrawling("b.test")()
	d.awaitMore(60, "b.test")
	b.visit(link)
	testbed.Contains(t, b.text("main"), "has been excluded since")
	d.wantStopped("after the opt-out", confirmed, "a.test")
	b.follow("#exclusions button")
	d.awaitMore(2, "a.test")
	testbed.Contains(t, s.get("/status?site=a.test").body, "was lifted on")
}
