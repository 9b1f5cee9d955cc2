// Package fetch is the gate: the only code that opens a connection to a crawled
// site. It waits until the site's opt-out record is known, and asks the store before
// it resolves a name, before it connects, and again just before it writes a request.
package fetch

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// These are the gate's own "no". Nothing was sent when one is returned.
var (
	ErrExcluded  = errors.New("the site or URL is excluded")
	ErrNotPublic = errors.New("the address is not public, and network.allow_private does not list it")
	ErrAnonymous = errors.New("no public address is fetched until server.public_url and bot.contact are set")
)

// NetworkError is a failure of the look-up, the connection or the exchange.
type NetworkError struct{ Cause error }

func (e *NetworkError) Error() string { return e.Cause.Error() }
func (e *NetworkError) Unwrap() error { return e.Cause }

// Exclusions answers from the store itself, never from a cache.
type Exclusions interface {
	Excluded(ctx context.Context, u site.URL) (bool, error)
	SiteExcluded(ctx context.Context, u site.URL) (bool, error)
}

// Lookout turns a site's opt-out record into an exclusion.
type Lookout interface {
	// Knows is true while there is no need to call Await.
	Knows(name site.Site) bool
	// Await returns proof.ErrRecordUnknown if DNS has never answered.
	Await(ctx context.Context, name site.Site) error
}

// Options configures a gate.
type Options struct {
	Lookout      Lookout
	Resolver     *net.Resolver
	AllowPrivate []netip.Prefix
	// Reachable says that the bot page and a contact are configured.
	Reachable bool
	// Roots replaces the system's certificate authorities when set.
	Roots *x509.CertPool
}

// Gate makes sessions and tunnels.
type Gate struct {
	exclusions Exclusions
	options    Options
	// forwarding is the transport for other crawlers' requests.
	transport, forwarding *http.Transport
	recent                *recentAddresses
	// show, if set, is given each socket that is dialled.
	show func(net.Conn)
}

const (
	maxHeaderBytes = 128 << 10
	// An HTTP/2 server may send this much ahead of what has been read, and it waits in memory.
	// Our own requests are many at once. Forwarded ones may be large downloads.
	maxUnreadBytes, maxUnreadForwardedBytes = 128 << 10, 512 << 10
)

type dialledKey struct{}

func dialled(ctx context.Context, _, _ string) (net.Conn, error) {
	if conn, ok := ctx.Value(dialledKey{}).(net.Conn); ok {
		return conn, nil
	}
	return nil, errors.New("only the gate dials")
}

// New makes a gate that obeys the exclusions.
func New(exclusions Exclusions, options Options) *Gate {
	return &Gate{
		exclusions: exclusions, options: options, recent: &recentAddresses{},
		transport: newTransport(maxUnreadBytes), forwarding: newTransport(maxUnreadForwardedBytes),
	}
}

// newTransport only speaks HTTP over a connection that the gate has dialled,
// through http.ClientConn. It has no pool, proxy, retry or redirect of its own.
func newTransport(unreadBytes int) *http.Transport {
	return &http.Transport{
		DialContext:            dialled,
		DialTLSContext:         dialled,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		HTTP2:                  &http.HTTP2Config{MaxReceiveBufferPerStream: unreadBytes},
	}
}

// Permit is the caller's own condition for sending anything, such as holding a
// lease and not being paused.
type Permit func(ctx context.Context) error

// checker returns the test that is repeated at each stage of reaching u. The
// exclusions come last, nearest to the wire.
func checker(u site.URL, permit Permit, excluded func(context.Context, site.URL) (bool, error)) Permit {
	return func(ctx context.Context) error {
		if err := permit(ctx); err != nil {
			return err
		}
		isExcluded, err := excluded(ctx, u)
		if err == nil && isExcluded {
			return ErrExcluded
		}
		return err
	}
}

// awaitRecord comes before each request. It checks first, so that a site which is stopped is not even looked up.
func (g *Gate) awaitRecord(ctx context.Context, u site.URL, check Permit) error {
	if g.options.Lookout.Knows(u.Site) {
		return nil
	}
	if err := check(ctx); err != nil {
		return err
	}
	err := g.options.Lookout.Await(ctx, u.Site)
	if errors.Is(err, proof.ErrRecordUnknown) {
		return cmp.Or(check(ctx), error(&NetworkError{err})) // a parent's record may have been found all the same
	}
	return err
}

// Obeying returns the same gate for a crawler that other exclusions stop.
func (g *Gate) Obeying(exclusions Exclusions) *Gate {
	other := *g
	other.exclusions = exclusions
	return &other
}

// Showing returns the same gate for a caller that must be able to close its sockets at any moment.
func (g *Gate) Showing(show func(net.Conn)) *Gate {
	other := *g
	other.show = show
	return &other
}
