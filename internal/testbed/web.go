// Package testbed gives tests real stores and a small web of sites on loopback
// that logs what it receives.
package testbed

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Request is one line of the origin's own log.
type Request struct {
	Host, Target, Method string
	Protocol             int
	Header               http.Header
	Start, End           time.Time
	Status               int
}

// Web serves any host name, over HTTP and HTTPS. Routes are keyed by host and
// path, such as "a.test/page"; "a.test/*" takes the rest of a host, and "*" the
// rest of all. Without a route the answer is 404.
type Web struct {
	DNS   *DNS
	Roots *x509.CertPool
	// RootPEM is the certificate authority, for other processes.
	RootPEM       []byte
	plain, secure *httptest.Server
	now           func() time.Time

	mu          sync.Mutex
	routes      map[string]http.HandlerFunc
	log         []*Request
	connections int
	onHandshake func(host string)
}

// NewWeb starts the servers. Its log is kept by the clock now.
func NewWeb(t testing.TB, now func() time.Time) *Web {
	t.Helper()
	ca := newAuthority(t)
	w := &Web{DNS: NewDNS(t), Roots: ca.pool, RootPEM: ca.pem, now: now, routes: map[string]http.HandlerFunc{}}
	w.plain, w.secure = w.newServer(t), w.newServer(t)
	w.secure.EnableHTTP2 = true
	w.secure.TLS = &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	w.secure.TLS.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		w.mu.Lock()
		hook := w.onHandshake
		w.mu.Unlock()
		if hook != nil {
			hook(hello.ServerName)
		}
		return ca.issue(hello.ServerName)
	}
	w.plain.Start()
	w.secure.StartTLS()
	return w
}

func (w *Web) newServer(t testing.TB) *httptest.Server {
	server := httptest.NewUnstartedServer(w)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if state == http.StateNew {
			w.connections++
		}
	}
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// URL turns "a.test/page" into an address on the plain server.
func (w *Web) URL(route string) string { return address("http", w.plain, route) }

// SecureURL does the same for the HTTPS server, which prefers HTTP/2.
func (w *Web) SecureURL(route string) string { return address("https", w.secure, route) }

// HangUp closes every open HTTPS connection.
func (w *Web) HangUp() { w.secure.CloseClientConnections() }

func address(scheme string, server *httptest.Server, route string) string {
	host, path, _ := strings.Cut(route, "/")
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return fmt.Sprintf("%s://%s:%s/%s", scheme, host, port, path)
}

// Handle sets a route.
func (w *Web) Handle(route string, handler http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.routes[route] = handler
}

// OnHandshake runs hook in the middle of each TLS handshake.
func (w *Web) OnHandshake(hook func(host string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onHandshake = hook
}

// Reply serves a fixed answer, with headers given as "Name: value".
func (w *Web) Reply(route string, status int, body string, headers ...string) {
	w.Handle(route, func(out http.ResponseWriter, _ *http.Request) {
		for _, header := range headers {
			name, value, _ := strings.Cut(header, ": ")
			out.Header().Add(name, value)
		}
		out.WriteHeader(status)
		_, _ = io.WriteString(out, body)
	})
}

// Page serves HTML with the given text and links.
func (w *Web) Page(route, text string, links ...string) {
	w.Reply(route, http.StatusOK, HTML(text, links...), "Content-Type: text/html; charset=utf-8")
}

// HTML makes a page.
func HTML(text string, links ...string) string {
	page := "<!doctype html><title>A page</title>" + text
	for _, link := range links {
		page += `<a href="` + link + `"></a>`
	}
	return page
}

// Endless serves every path of a host as a page that links to ten more.
func (w *Web) Endless(host string) {
	w.Handle(host+"/*", func(out http.ResponseWriter, r *http.Request) {
		var links []string
		for i := range 10 {
			links = append(links, fmt.Sprint(r.URL.Path, i))
		}
		_, _ = io.WriteString(out, HTML(r.Host+r.URL.Path, links...))
	})
}

// Robots serves a host's robots.txt.
func (w *Web) Robots(host, body string) { w.Reply(host+"/robots.txt", http.StatusOK, body) }

// Redirect serves a 302.
func (w *Web) Redirect(route, location string) {
	w.Reply(route, http.StatusFound, "", "Location: "+location)
}

func (w *Web) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	host, _, _ := strings.Cut(r.Host, ":")
	entry := &Request{
		Host: host, Target: r.RequestURI, Method: r.Method, Protocol: r.ProtoMajor, Header: r.Header, Start: w.now(),
	}
	w.mu.Lock()
	w.log = append(w.log, entry)
	handler := http.NotFound
	for _, route := range []string{"*", host + "/*", host + r.URL.Path} {
		found := w.routes[route]
		if found != nil {
			handler = found
		}
	}
	w.mu.Unlock()
	recorder := &statusRecorder{ResponseWriter: out, status: http.StatusOK}
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		entry.End, entry.Status = w.now(), recorder.status
	}()
	handler(recorder, r)
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Requests returns the requests to the hosts, or to all, in order of arrival.
func (w *Web) Requests(hosts ...string) (requests []Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, entry := range w.log {
		if len(hosts) == 0 || slices.Contains(hosts, entry.Host) {
			requests = append(requests, *entry)
		}
	}
	return requests
}

// Paths returns what the hosts were asked for, separated by spaces.
func (w *Web) Paths(hosts ...string) string {
	var paths []string
	for _, request := range w.Requests(hosts...) {
		paths = append(paths, request.Target)
	}
	return strings.Join(paths, " ")
}

// Connections counts the connections accepted so far.
func (w *Web) Connections() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.connections
}

// ShortestGap is the least time from the end of one request to the start of the
// next. It is negative if two overlapped.
func ShortestGap(requests []Request) time.Duration {
	shortest := time.Duration(1<<63 - 1)
	for i := 1; i < len(requests); i++ {
		end := requests[i-1].End
		if !end.IsZero() {
			shortest = min(shortest, requests[i].Start.Sub(end))
		}
	}
	return shortest
}
