package proxy

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// connection is a tunnel or a forwarded request under way.
type connection struct {
	url    site.URL
	token  secret.Token
	tunnel bool
	cancel context.CancelCauseFunc

	mu     sync.Mutex
	origin net.Conn // in tunnel mode, once it is dialled
	isCut  bool
}

// hold takes the socket to the site, before anything is sent on it.
func (c *connection) hold(origin net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.origin = origin
	if c.isCut {
		reset(origin)
	}
}

// cut closes a held socket itself, so that nothing more is sent once it returns.
func (c *connection) cut(cause error) {
	c.cancel(cause)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isCut = true
	if c.origin != nil {
		reset(c.origin)
	}
}

// reset closes a socket without sending what is still queued on it.
func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

type connectionSet map[*connection]bool

// connections are those that are open.
type connections struct {
	mu  sync.Mutex
	all connectionSet
	// bySite has each under every site whose rules could cover it.
	bySite map[site.Site]connectionSet
}

func newConnections() *connections {
	return &connections{all: connectionSet{}, bySite: map[site.Site]connectionSet{}}
}

func (s *connections) add(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.all) >= maxConnections {
		return false
	}
	s.all[c] = true
	for _, name := range c.url.RuleSites() {
		if s.bySite[name] == nil {
			s.bySite[name] = connectionSet{}
		}
		s.bySite[name][c] = true
	}
	return true
}

func (s *connections) remove(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, c)
	for _, name := range c.url.RuleSites() {
		delete(s.bySite[name], c)
		if len(s.bySite[name]) == 0 {
			delete(s.bySite, name)
		}
	}
}

func (s *connections) list() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.all))
}

// under returns those that a rule of one of the sites could cover.
func (s *connections) under(names []site.Site) []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := connectionSet{}
	for _, name := range names {
		maps.Copy(found, s.bySite[name])
	}
	return slices.Collect(maps.Keys(found))
}
