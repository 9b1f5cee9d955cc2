package testbed

import (
	"net/netip"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/demo/loopback"
)

// Split ends one string of a TXT record and starts the next.
const Split = "\x00"

// DNS answers every name with 127.0.0.1 unless told otherwise.
type DNS struct {
	*loopback.DNS

	mu        sync.Mutex
	addresses map[string]netip.Addr
	texts     map[string][]string
	pointers  map[string]string
	aliases   map[string]string
	failing   map[string]bool
	held      map[string]chan struct{}
	asked     map[string]int
}

// NewDNS starts a server that ends with the test.
func NewDNS(t testing.TB) *DNS {
	t.Helper()
	d := &DNS{
		addresses: map[string]netip.Addr{}, texts: map[string][]string{},
		pointers: map[string]string{}, asked: map[string]int{},
		aliases: map[string]string{}, failing: map[string]bool{}, held: map[string]chan struct{}{},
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

// SetTexts replaces a name's TXT records. Split parts one record's strings.
func (d *DNS) SetTexts(name string, texts ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.texts[name] = texts
}

// SetAlias makes a name a CNAME, which is followed for TXT records.
func (d *DNS) SetAlias(name, target string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.aliases[name] = target
}

// SetFailing makes a name answer SERVFAIL, or answer again.
func (d *DNS) SetFailing(name string, fails bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failing[name] = fails
}

// Hold leaves the questions about a name unanswered until release is called, or the test ends.
func (d *DNS) Hold(t testing.TB, name string) (release func()) {
	held := make(chan struct{})
	release = sync.OnceFunc(func() { close(held) })
	t.Cleanup(release)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.held[name] = held
	return release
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

// AskedBelow counts the questions about a domain and all names in it.
func (d *DNS) AskedBelow(domain string) (count int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, asked := range d.asked {
		if strings.HasSuffix("."+name, "."+domain) {
			count += asked
		}
	}
	return count
}

func (d *DNS) arrive(name string) {
	d.mu.Lock()
	d.asked[name]++
	held := d.held[name]
	d.mu.Unlock()
	if held != nil {
		<-held
	}
}

func (d *DNS) answer(question dnsmessage.Question) (answers []dnsmessage.ResourceBody, code dnsmessage.RCode) {
	name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
	d.arrive(name)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failing[name] {
		return nil, dnsmessage.RCodeServerFailure
	}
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
		if target := d.aliases[name]; target != "" {
			answers, name = append(answers, &dnsmessage.CNAMEResource{CNAME: dnsmessage.MustNewName(target + ".")}), target
		}
		for _, text := range d.texts[name] {
			answers = append(answers, &dnsmessage.TXTResource{TXT: strings.Split(text, Split)})
		}
	case dnsmessage.TypePTR:
		if host, err := dnsmessage.NewName(d.pointers[name] + "."); err == nil && d.pointers[name] != "" {
			answers = append(answers, &dnsmessage.PTRResource{PTR: host})
		}
	default:
	}
	return answers, dnsmessage.RCodeSuccess
}
