// Package loopback hosts made-up sites on this machine, for the demo, the
// tests and the benchmarks.
package loopback

import (
	"net"

	"golang.org/x/net/dns/dnsmessage"
)

// Zone returns the records that answer a question, or the code of a failure. It may take its time.
type Zone func(dnsmessage.Question) ([]dnsmessage.ResourceBody, dnsmessage.RCode)

// ThisMachine gives every name the address 127.0.0.1, and no other record.
func ThisMachine(question dnsmessage.Question) ([]dnsmessage.ResourceBody, dnsmessage.RCode) {
	if question.Type != dnsmessage.TypeA {
		return nil, dnsmessage.RCodeSuccess
	}
	return []dnsmessage.ResourceBody{&dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}, dnsmessage.RCodeSuccess
}

// DNS is a name server.
type DNS struct{ conn net.PacketConn }

// StartDNS listens on a free loopback port.
func StartDNS(zone Zone) (*DNS, error) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &DNS{conn}
	go d.serve(zone)
	return d, nil
}

// Addr is the value for network.dns_server.
func (d *DNS) Addr() string { return d.conn.LocalAddr().String() }

// Close stops the server.
func (d *DNS) Close() { _ = d.conn.Close() }

func (d *DNS) serve(zone Zone) {
	packet := make([]byte, 1500)
	for {
		size, client, err := d.conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) == nil && len(query.Questions) == 1 {
			go d.reply(client, query, zone)
		}
	}
}

func (d *DNS) reply(client net.Addr, query dnsmessage.Message, zone Zone) {
	records, code := zone(query.Questions[0])
	reply := dnsmessage.Message{Questions: query.Questions}
	reply.Header = dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RCode: code}
	header := dnsmessage.ResourceHeader{Name: query.Questions[0].Name, Class: dnsmessage.ClassINET}
	for _, body := range records {
		reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: header, Body: body})
		if alias, isAlias := body.(*dnsmessage.CNAMEResource); isAlias {
			header.Name = alias.CNAME
		}
	}
	if packed, err := reply.Pack(); err == nil {
		_, _ = d.conn.WriteTo(packed, client) // the client asks again
	}
}
