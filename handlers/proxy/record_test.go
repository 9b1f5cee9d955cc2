package proxy

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestASiteWithARecordGetsNothingThroughTheProxy(t *testing.T) {
	r := newRig(t)
	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=train-ai")
	proxy := r.start()
	r.crawlerAs("Trainer", proxy).want("a.test/", "403 excluded")
	testbed.Equal(t, "connections", r.Connections(), 0)
	r.crawlerAs("Finder", proxy).want("a.test/", "200")
	testbed.Equal(t, "the other bot's requests", r.Paths(), "/robots.txt /")
}

func TestASiteWithARecordGetsNoTunnel(t *testing.T) {
	r := newRig(t)
	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=all")
	r.DNS.SetTexts("_doorstep.b.test", "v=doorstep1; refuse=all")
	c := r.crawlerAs("Finder", r.startBlind())
	testbed.Contains(t, c.want("a.test/", "broken").body, "Forbidden")
	c.want(r.URL("b.test/"), "403 excluded")
	testbed.Equal(t, "connections", r.Connections(), 0)
}

func TestTheProxySendsNothingUntilDNSHasAnswered(t *testing.T) {
	r := newRig(t)
	r.DNS.SetFailing("_doorstep.a.test", true)
	for _, proxy := range []string{r.start(), r.startBlind()} {
		testbed.Contains(t, r.crawlerAs("Finder", proxy).want(r.URL("a.test/"), "502 unreachable").body, "opt-out record")
	}
	testbed.Equal(t, "connections", r.Connections(), 0)
}
