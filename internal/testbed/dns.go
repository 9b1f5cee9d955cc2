package testbed

import (
	"net/netip"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/demo/loopback"
)

// DNS answers every name with 127.0.0.1 unless told otherwise.
type DNS struct {
	*loopback.DNS

	mu        sync.Mutex
	addresses map[string]netip.Addr
	texts     map[string][]string
	pointers  map[string]string
	asked     map[string]int
}

// NewDNS starts a server that ends with the test.
func NewDNS(t testing.TB) *DNS {
	t.Helper()
	d := &DNS{
		addresses: map[string]netip.Addr{}, texts: map[string][]string{},
		pointers: map[string]string{}, asked: map[string]int{},
	}
	server, err := loopback.StartDNS(d.answer)
	Must(t, err)
	t.Cleanup(server.Close)
	d.DNS = server
	return d
}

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

func (d *DNS) answer(question dnsmessage.Question) (answers []dnsmessage.ResourceBody) {
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	d.mu.Lock()
	defer d.mu.Unlock()
	d.asked[name]++
	switch question.Type {
	case dnsmessage.TypeA:
		address, isSet := d.addresses[name]
		if !isSet {
			return loopback.ThisMachine(question)
		}
		if address.IsValid() {
			answers = append(answers, &dnsmessage.AResource{A: address.As4()})
		}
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
