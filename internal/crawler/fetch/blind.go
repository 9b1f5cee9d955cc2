package fetch

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Other crawlers keep their own pace.
func admitAtOnce(context.Context, netip.Addr) error { return nil }

// Tunnel connects another crawler to u's host and port. Its URLs cannot be seen,
// so only exclusions of whole sites apply; the caller must keep watching them.
func (g *Gate) Tunnel(ctx context.Context, u site.URL, permit Permit) (net.Conn, error) {
	check := checker(u, permit, g.exclusions.SiteExcluded)
	if err := g.awaitRecord(ctx, u, check); err != nil {
		return nil, err
	}
	conn, _, err := g.dial(ctx, u, check, admitAtOnce)
	if err != nil {
		return nil, err
	}
	if err := check(ctx); err != nil {
		_ = conn.Close() // nothing was sent
		return nil, err
	}
	return conn, nil
}

// Forwarder sends another crawler's requests for u, each on a connection of its own.
func (g *Gate) Forwarder(u site.URL, permit Permit) http.RoundTripper {
	return forwarder{g, u, permit}
}

type forwarder struct {
	gate   *Gate
	url    site.URL
	permit Permit
}

func (f forwarder) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	session := f.gate.Session(f.permit, admitAtOnce)
	check := checker(f.url, f.permit, f.gate.exclusions.Excluded)
	err := session.connect(ctx, Request{URL: f.url, Timeout: time.Minute, Forward: request}, check)
	if err == nil {
		err = check(ctx)
	}
	if err != nil {
		session.Close()
		return nil, err
	}
	// It ends with the request, but without its trace, which would get each interim answer twice.
	untraced, cancel := context.WithCancel(context.Background())
	context.AfterFunc(ctx, cancel)
	outgoing := forwarded(untraced, request, f.url, hostAsWritten(request, f.url))
	response, err := session.roundTrip(outgoing, request)
	if err != nil {
		session.Close()
		return nil, &NetworkError{err}
	}
	response.Body = closingBody{response.Body, session}
	return response, nil
}

type closingBody struct {
	io.ReadCloser
	session *Session
}

func (b closingBody) Close() error {
	b.session.Close()
	return b.ReadCloser.Close()
}
