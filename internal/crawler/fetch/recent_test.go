package fetch

import (
	"context"
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAnAddressIsRememberedBrieflyAndAFailureNotAtAll(t *testing.T) {
	web, loopback := testbed.NewWeb(t, time.Now), netip.MustParsePrefix("127.0.0.1/32")
	gate := gateTo(t, web)
	u, err := site.ParseURL(web.URL("a.test/"))
	testbed.Must(t, err)
	isReachedAt := func(address netip.Addr) bool {
		web.DNS.SetAddress("a.test", address)
		session := gate.Session(func(context.Context) error { return nil }, admitAtOnce)
		defer session.Close()
		_, err := session.Get(t.Context(), Request{URL: u, Timeout: time.Minute, Read: func(*Response, io.Reader) {}})
		return err == nil
	}
	testbed.Equal(t, "reached without an address", isReachedAt(netip.Addr{}), false)
	testbed.Equal(t, "reached once it has one", isReachedAt(loopback.Addr()), true)
	testbed.Equal(t, "reached just after it has gone", isReachedAt(netip.Addr{}), true)
	gate.recent.since = gate.recent.since.Add(-addressLife)
	testbed.Equal(t, "reached later", isReachedAt(netip.Addr{}), false)
}
