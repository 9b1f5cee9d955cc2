package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func (d *deployment) serveProxy() (s *server, address, token string) {
	d.set(map[string]string{"SERVER_PROXY_LISTEN": "127.0.0.1:0", "SERVER_PROXY_MODE": "tunnel"})
	s = d.serve("--no-crawl")
	return s, s.await(d.T, `serving the proxy" address=(\S+)`), strings.TrimSpace(d.run("token", "create", "crawler"))
}

// askProxy sends one request line to a proxy and returns its answer and the open connection.
func askProxy(t *testing.T, proxy, token, method, target string) (string, net.Conn) {
	t.Helper()
	conn, err := net.Dial("tcp", proxy)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	address, _ := url.Parse(target)
	if method == http.MethodConnect {
		target = address.Host
	}
	_, err = fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\nProxy-Authorization: Basic %s\r\n\r\n", method, target, address.Host, base64.StdEncoding.EncodeToString([]byte("x:"+token)))
	testbed.Must(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method}) //nolint:bodyclose // the connection is the caller's
	testbed.Must(t, err)
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Doorstep-Refusal"))), conn
}

// wantClosed waits for the other end to hang up.
func wantClosed(t *testing.T, what string, conn net.Conn) {
	t.Helper()
	testbed.Must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err := io.Copy(io.Discard, conn)
	if os.IsTimeout(err) {
		t.Fatalf("%s is still open", what)
	}
}

func TestProxyRefusesWithAReason(t *testing.T) {
	d := deploy(t)
	d.settings["NETWORK_ALLOW_PRIVATE"] = "127.0.0.1/32"
	d.DNS.SetAddress("inside.test", netip.MustParseAddr("127.0.0.2"))
	d.Page("a.test/*", "text")
	s, proxy, token := d.serveProxy()
	s.optOut("out.test")
	d.run("exclude", "add", "--scope", "prefix", "a.test/blog")
	want := func(token, route, forwarded, tunnelled string) {
		t.Helper()
		get, _ := askProxy(t, proxy, token, http.MethodGet, d.URL(route))
		connect, _ := askProxy(t, proxy, token, http.MethodConnect, d.URL(route))
		testbed.Equal(t, route, []string{get, connect}, []string{forwarded, tunnelled})
	}
	want("", "a.test/", "407 token", "407 token")
	want(strings.TrimSpace(d.run("token", "create", "--scope", "check", "other")), "a.test/", "407 token", "407 token")
	want(token, "a.test/?a;b", "200", "200")
	want(token, "a.test/x/../%62log/1", "403 excluded", "200")
	want(token, "WWW.out.test./", "403 excluded", "403 excluded")
	want(token, "inside.test/", "403 not_public", "403 not_public")
	d.run("pause")
	want(token, "a.test/", "503 paused", "503 paused")
	d.run("resume")
	testbed.Exec(t, d.storeURL, `ALTER TABLE exclusions RENAME TO mislaid`)
	want(token, "a.test/", "503 unavailable", "503 unavailable")
	testbed.Equal(t, "requests", d.Paths(), "/?a;b")
	testbed.Lacks(t, fmt.Sprint(d.Requests()[0].Header), "Proxy-", "Forwarded")
}

func TestOpenTunnelsAreCut(t *testing.T) {
	d := deploy(t)
	s, proxy, token := d.serveProxy()
	open := func(host string) net.Conn {
		_, conn := askProxy(t, proxy, token, http.MethodConnect, d.URL(host+"/"))
		return conn
	}
	awaitCut := func(conn net.Conn, why string) {
		t.Helper()
		since := time.Now()
		wantClosed(t, "the tunnel after "+why, conn)
		t.Logf("cut %s after %s", time.Since(since), why)
	}
	out, other := open("www.a.test"), open("shop.a.test")
	s.optOut("a.test")
	awaitCut(out, "an opt-out")
	_, err := io.WriteString(other, "GET /alive HTTP/1.1\r\nHost: shop.a.test\r\n\r\n")
	testbed.Must(t, err)
	testbed.Eventually(t, "a request through the other tunnel", func() bool { return d.Paths() == "/alive" })
	d.run("pause")
	awaitCut(other, "a pause")
	d.run("resume")
	other = open("b.test")
	d.run("token", "revoke", "crawler")
	awaitCut(other, "revoking the token")
}
