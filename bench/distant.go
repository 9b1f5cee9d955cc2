package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/demo/loopback"
)

// Each address takes a listener, so any further sites share these.
const mostAddresses = 5000

// distantWeb has sites on loopback addresses of their own, which take a while to answer.
type distantWeb struct {
	dns       *loopback.DNS
	port      uint16
	listeners []io.Closer

	mu          sync.Mutex
	requests    int
	first, last time.Time
	answeredAt  map[string]time.Time
	// shortestGap is between a site's answer and its next request.
	shortestGap time.Duration
}

func startDistantWeb(sites int, latency time.Duration, content http.Handler) *distantWeb {
	w := &distantWeb{dns: must(loopback.StartDNS(distantZone(ownAddresses))), answeredAt: map[string]time.Time{}, shortestGap: time.Hour}
	delayed := http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		w.noteRequest(r.Host)
		time.Sleep(latency)
		w.noteAnswer(r.Host)
		content.ServeHTTP(response, r)
	})
	for number := range min(sites, mostAddresses) {
		listener := must(net.Listen("tcp", netip.AddrPortFrom(addressOf(number), w.port).String()))
		w.port = netip.MustParseAddrPort(listener.Addr().String()).Port()
		w.listeners = append(w.listeners, listener)
		go http.Serve(listener, delayed) //nolint:errcheck // it ends with the listener
	}
	return w
}

// dnsLatency is that of a resolver which has to ask another.
const dnsLatency = 20 * time.Millisecond

func distantZone(zone loopback.Zone) loopback.Zone {
	return func(question dnsmessage.Question) ([]dnsmessage.ResourceBody, dnsmessage.RCode) {
		time.Sleep(dnsLatency)
		return zone(question)
	}
}

func addressOf(site int) netip.Addr {
	site %= mostAddresses
	return netip.AddrFrom4([4]byte{127, 1, byte(site / 250), byte(1 + site%250)})
}

func ownAddresses(question dnsmessage.Question) ([]dnsmessage.ResourceBody, dnsmessage.RCode) {
	name := question.Name.String()
	if question.Type != dnsmessage.TypeA {
		return nil, dnsmessage.RCodeSuccess
	}
	number := must(strconv.Atoi(name[len("h") : len(name)-len(".test.")]))
	return []dnsmessage.ResourceBody{&dnsmessage.AResource{A: addressOf(number).As4()}}, dnsmessage.RCodeSuccess
}

func (w *distantWeb) home(site int) string { return fmt.Sprintf("http://h%d.test:%d/0", site, w.port) }

// deploy leaves every setting at its default, but for the way to these sites.
func (w *distantWeb) deploy(b *bench, settings ...string) *deployment {
	d := b.deploy()
	d.settings = append([]string{"STORE_URL=" + d.storePath(), "NETWORK_DNS_SERVER=" + w.dns.Addr(), "NETWORK_ALLOW_PRIVATE=127.1.0.0/16"}, settings...)
	return d
}

func (w *distantWeb) noteRequest(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests++
	if w.first.IsZero() {
		w.first = time.Now()
	}
	w.shortestGap = min(w.shortestGap, time.Since(w.answeredAt[host]))
}

func (w *distantWeb) noteAnswer(host string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = time.Now()
	w.answeredAt[host] = w.last
}

// traffic is what the sites have seen.
type traffic struct {
	requests int
	// span is from the first request to the last answer.
	span, shortestGap time.Duration
}

func (w *distantWeb) stop() traffic {
	w.dns.Close()
	for _, listener := range w.listeners {
		check(listener.Close())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return traffic{requests: w.requests, span: w.last.Sub(w.first), shortestGap: w.shortestGap}
}
