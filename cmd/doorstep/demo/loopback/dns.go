// Package loopback hosts made-up sites on this machine, for the demo, the
// tests and the benchmarks.
package loopback

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// DNS answers every name with 127.0.0.1 unless told otherwise.
type DNS struct {
	conn net.PacketConn

	mu        sync.Mutex
	addresses map[string]netip.Addr
	texts     map[string][]string
	pointers  map[string]string
	asked     map[string]int
}

// StartDNS listens on a free loopback port.
func StartDNS() (*DNS, error) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &DNS{conn: conn, addresses: map[string]netip.Addr{}, texts: map[string][]string{}, pointers: map[string]string{}, asked: map[string]int{}}
	go d.serve()
	return d, nil
}

// Addr is the value for network.dns_server.
func (d *DNS) Addr() string { return d.conn.LocalAddr().String() }

// Close stops the server.
func (d *DNS) Close() { _ = d.conn.Close() }

// SetAddress gives a name another IPv4 address, or with the zero value none.
func (d *DNS) SetAddress(name string, address netip.Addr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.addresses[name] = address
}

// SetTexts replaces a name's TXT records.
func (d *DNS) SetTexts(name string, texts ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.texts[name] = texts
}

// SetPointer sets the PTR record of a name under in-addr.arpa.
func (d *DNS) SetPointer(name, host string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pointers[name] = host
}

// Asked counts the questions about a name.
func (d *DNS) Asked(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.asked[name]
}

func (d *DNS) serve() {
	packet := make([]byte, 1500)
	for {
		size, client, err := d.conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
			continue
		}
		reply := dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true}, Questions: query.Questions}
		for _, body := range d.answer(query.Questions[0]) {
			reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: query.Questions[0].Name, Class: dnsmessage.ClassINET}, Body: body})
		}
		if packed, err := reply.Pack(); err == nil {
			_, _ = d.conn.WriteTo(packed, client) // the client asks again
		}
	}
}

func (d *DNS) answer(question dnsmessage.Question) (answers []dnsmessage.ResourceBody) {
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.asked[name]++
	switch question.Type {
	case dnsmessage.TypeA:
		address := [4]byte{127, 0, 0, 1}
		if set, found := d.addresses[name]; found && !set.IsValid() {
			return nil
		} else if found {
			address = set.As4()
		}
		answers = append(answers, &dnsmessage.AResource{A: address})
	case dnsmessage.TypeTXT:
		for _, text := range d.texts[name] {
			answers = append(answers, &dnsmessage.TXTResource{TXT: []string{text}})
		}
	case dnsmessage.TypePTR:
		if host, err := dnsmessage.NewName(d.pointers[name] + "."); err == nil && d.pointers[name] != "" {
			answers = append(answers, &dnsmessage.PTRResource{PTR: host})
		}
	default:
	}
	return answers
}
