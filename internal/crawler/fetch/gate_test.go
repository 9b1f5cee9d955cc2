package fetch

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// The address guard is a pure function: nothing here is dialled.
func TestVet(t *testing.T) {
	allowed := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}
	for _, c := range []struct {
		url, address string
		reachable    bool
		want         error
	}{
		{"http://a.example/", "93.184.216.34", true, nil},
		{"http://a.example/", "93.184.216.34", false, ErrAnonymous},
		{"http://a.example/", "10.1.2.3", false, nil},
		{"http://intranet/", "10.1.2.3", true, nil},
		{"http://intranet/", "93.184.216.34", true, ErrNotPublic},
		{"http://a.example/", "10.2.0.1", true, ErrNotPublic},
		{"http://a.example/", "127.0.0.1", true, ErrNotPublic},
		{"http://a.example/", "0.0.0.0", true, ErrNotPublic},
		{"http://a.example/", "169.254.1.1", true, ErrNotPublic},
		{"http://a.example/", "::ffff:192.168.0.1", true, ErrNotPublic},
		{"http://a.example/", "64:ff9b::7f00:1", true, ErrNotPublic},
		{"http://a.example/", "fd00::1", true, ErrNotPublic},
	} {
		u, err := site.ParseURL(c.url)
		testbed.Must(t, err)
		gate := New(nil, Options{AllowPrivate: allowed, Reachable: c.reachable})
		if _, err := gate.vet(u, []netip.Addr{netip.MustParseAddr(c.address)}); !errors.Is(err, c.want) {
			t.Errorf("%s at %s: %v, want %v", c.url, c.address, err, c.want)
		}
	}
}

func gateTo(t *testing.T, web *testbed.Web) *Gate {
	t.Helper()
	st, resolver := testbed.OpenStore(t, testbed.MigratedStoreURL(t), nil), NewResolver(web.DNS.Addr())
	return New(st.Exclusions, Options{
		Lookout:  lookout.New(st, resolver, time.Hour),
		Resolver: resolver, AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, Roots: web.Roots,
	})
}

func TestEachStageChecksAgain(t *testing.T) {
	refusal := errors.New("no")
	// Refusing the first, second, third or fourth check stops the record's look-up, the address's, the connection or the request.
	for checks, want := range [][4]int{{0, 0, 0, 0}, {1, 0, 0, 0}, {1, 1, 0, 0}, {1, 1, 1, 0}, {1, 1, 1, 1}} {
		web := testbed.NewWeb(t, time.Now)
		t.Setenv("HTTPS_PROXY", web.URL("proxy.test/"))
		gate := gateTo(t, web)
		left := checks
		session := gate.Session(func(context.Context) error {
			if left--; left < 0 {
				return refusal
			}
			return nil
		}, func(context.Context, netip.Addr) error { return nil })
		u, _ := site.ParseURL(web.SecureURL("a.test/"))
		_, err := session.Get(t.Context(), Request{URL: u, Timeout: time.Minute, Read: func(*Response, io.Reader) {}})
		session.Close()
		testbed.Equal(t, "refused", errors.Is(err, refusal), want[3] == 0)
		testbed.Equal(t, "look-ups, connections and requests", [4]int{web.DNS.Asked("_doorstep.a.test"), min(web.DNS.Asked("a.test"), 1), web.Connections(), len(web.Requests("a.test"))}, want)
	}
}
