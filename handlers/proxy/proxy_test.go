package proxy

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

// startProxy returns a client that goes through a new proxy.
func startProxy(t *testing.T, st *store.Store, web *testbed.Web) *http.Client {
	t.Helper()
	token, err := st.Accounts.CreateToken(t.Context(), "crawler", "", accounts.Grants, audit.By{})
	testbed.Must(t, err)
	gate := fetch.New(st.Exclusions, fetch.Options{
		Lookout:  lookout.New(st, fetch.NewResolver(web.DNS.Addr()), time.Hour),
		Resolver: fetch.NewResolver(web.DNS.Addr()), AllowPrivate: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	})
	proxy := New(st, gate, slog.New(slog.NewTextHandler(t.Output(), nil)))
	server := httptest.NewServer(proxy)
	var watcher sync.WaitGroup
	watcher.Go(func() { proxy.Watch(t.Context()) })
	t.Cleanup(func() {
		watcher.Wait()
		server.Close()
	})
	address := &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), User: url.UserPassword("x", string(token))}
	transport := &http.Transport{Proxy: http.ProxyURL(address), TLSClientConfig: &tls.Config{RootCAs: web.Roots, MinVersion: tls.VersionTLS12}}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func download(t *testing.T, client *http.Client, address string) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func TestAnOptOutCutsItsOwnConnectionsAndNoOthers(t *testing.T) {
	const each = 8
	web, st := testbed.NewWeb(t, time.Now), testbed.OpenStore(t, testbed.MigratedStoreURL(t), nil)
	finish := make(chan struct{})
	web.Handle("*", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-finish:
			_, _ = io.WriteString(w, "the end")
		case <-r.Context().Done():
		}
	})
	client := startProxy(t, st, web)
	var cut, kept sync.WaitGroup
	for range each {
		for _, address := range []func(string) string{web.URL, web.SecureURL} {
			cut.Go(func() { testbed.Equal(t, "cut", download(t, client, address("out.test/")) != nil, true) })
			kept.Go(func() { testbed.Equal(t, "error", download(t, client, address("in.test/")), nil) })
		}
	}
	testbed.Eventually(t, "all requests", func() bool { return len(web.Requests()) == 4*each })
	_, err := testbed.OptOut(t.Context(), st, []site.Site{"out.test"})
	testbed.Must(t, err)
	cut.Wait()
	close(finish)
	kept.Wait()
	testbed.Equal(t, "requests to the opted-out site", len(web.Requests("out.test")), 2*each)
}
