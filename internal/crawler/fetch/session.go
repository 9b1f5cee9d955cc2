package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

var errOtherProtocol = errors.New("the site switched to a protocol whose requests cannot be checked")

// Session sends requests one at a time over at most one connection. Each call
// puts at most one request on the wire.
type Session struct {
	gate   *Gate
	permit Permit
	admit  Admit

	conn    *http.ClientConn
	tidy    *tidyConn // nil for HTTP/2
	origin  site.Origin
	address netip.Addr

	isUnderWay atomic.Bool
}

// Session starts a session; Close ends it.
func (g *Gate) Session(permit Permit, admit Admit) *Session {
	return &Session{gate: g, permit: permit, admit: admit}
}

// Close drops the connection.
func (s *Session) Close() {
	if s.conn != nil {
		_ = s.conn.Close() // nothing more is wanted of it
		s.conn = nil
	}
}

// IsUnderWay is true during Get. It may be called from another goroutine.
func (s *Session) IsUnderWay() bool { return s.isUnderWay.Load() }

// Request is a GET, unless it is forwarded.
type Request struct {
	URL            site.URL
	UserAgent      string
	Accept         string
	ETag, Modified []byte
	// Timeout bounds the handshake, and then the time spent waiting for the server.
	Timeout time.Duration
	// Read takes as much of the body as it wants, still encoded. A failure
	// of the connection meanwhile is reported by Get.
	Read func(response *Response, body io.Reader)
	// Sign, if set, adds signature headers.
	Sign func(*http.Request) error
	// Forward is another crawler's request, whose method, headers and body are sent, but never its target or its
	// User-Agent. Its answer may be of any size, so Timeout then bounds each wait for the server.
	Forward *http.Request
}

// Response is an answer without its body.
type Response struct {
	Status   int
	Protocol string
	Header   http.Header
	// Trailer has the names that were announced, and their values once the body has been read.
	Trailer http.Header
	// Length is what the server announced, or -1.
	Length int64
	// Bytes and Took are what was read, and how long the server took over it. Both grow during the reading.
	Bytes int64
	Took  time.Duration
	// IsWhole is set by a reader that can tell that it has the whole body, however the connection ended.
	IsWhole bool
}

// Get never follows a redirect and never tries again.
func (s *Session) Get(ctx context.Context, request Request) (*Response, error) {
	s.isUnderWay.Store(true)
	defer s.isUnderWay.Store(false)
	outgoing, err := request.outgoing(ctx)
	if err != nil {
		return nil, &NetworkError{err}
	}
	check := checker(request.URL, s.permit, s.gate.exclusions.Excluded)
	if err := s.connect(ctx, request, check); err != nil {
		return nil, err
	}
	if request.Sign != nil {
		err = request.Sign(outgoing)
	}
	if err == nil {
		err = check(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	response, err := s.exchange(outgoing, request)
	if err != nil {
		s.Close()
		return nil, &NetworkError{err}
	}
	return response, nil
}

func (r Request) outgoing(ctx context.Context) (*http.Request, error) {
	if r.Forward != nil {
		return r.outgoingForward(ctx), nil
	}
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL.String(), nil)
	if err != nil {
		return nil, err
	}
	outgoing.Header = http.Header{"Accept": {r.Accept}, "Accept-Encoding": {"gzip"}, "User-Agent": {r.UserAgent}}
	if len(r.ETag) > 0 {
		outgoing.Header.Set("If-None-Match", string(r.ETag))
	}
	if len(r.Modified) > 0 {
		outgoing.Header.Set("If-Modified-Since", string(r.Modified))
	}
	return outgoing, nil
}

func (r Request) outgoingForward(ctx context.Context) *http.Request {
	host := hostAsWritten(r.Forward, r.URL)
	if r.Sign != nil {
		host = r.URL.Authority() // some verifiers normalise it, and some do not
	}
	outgoing := forwarded(ctx, r.Forward, r.URL, host)
	outgoing.Header.Set("User-Agent", r.UserAgent)
	return outgoing
}

// connect leaves a connection that can take a request at once, so that nothing
// waits between the final check and the write.
func (s *Session) connect(ctx context.Context, request Request, check Permit) error {
	u := request.URL
	if err := s.gate.awaitRecord(ctx, u, check); err != nil {
		return err
	}
	if s.conn != nil && s.origin == u.Origin() {
		if err := s.admit(ctx, s.address); err != nil {
			return err
		}
		if s.conn.Reserve() == nil {
			return nil
		}
	}
	s.Close()
	raw, address, err := s.gate.dial(ctx, u, check, s.admit)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	s.origin, s.address = u.Origin(), address
	if err := s.speakOver(ctx, raw, request); err != nil {
		s.Close()
		_ = raw.Close() // it may be closed already
		return &NetworkError{err}
	}
	return nil
}

// speakOver shakes hands by itself, so that HTTP/1 can be tidied above TLS.
func (s *Session) speakOver(ctx context.Context, conn net.Conn, request Request) (err error) {
	u := request.URL
	isHTTP2 := false
	if u.Scheme == "https" {
		secure := tls.Client(conn, &tls.Config{
			ServerName: u.Host,
			RootCAs:    s.gate.options.Roots,
			MinVersion: tls.VersionTLS12,
			NextProtos: []string{"h2", "http/1.1"},
		})
		if err := secure.HandshakeContext(ctx); err != nil {
			return err
		}
		conn, isHTTP2 = secure, secure.ConnectionState().NegotiatedProtocol == "h2"
	}
	s.tidy = nil
	if !isHTTP2 {
		s.tidy = &tidyConn{Conn: conn}
		conn = s.tidy
	}
	hostPort := site.Site(u.Host).InURL() + ":" + u.DialPort()
	transport := s.gate.transport
	if request.Forward != nil {
		transport = s.gate.forwarding
	}
	s.conn, err = transport.NewClientConn(context.WithValue(ctx, dialledKey{}, conn), u.Scheme, hostPort)
	if err != nil {
		return err
	}
	return s.conn.Reserve()
}

// roundTrip is given the other crawler's own request too, if it sends one.
func (s *Session) roundTrip(outgoing, forward *http.Request) (*http.Response, error) {
	if s.tidy != nil {
		s.tidy.expect(outgoing)
	}
	if forward == nil {
		return s.conn.RoundTrip(outgoing)
	}
	if s.tidy != nil {
		outgoing = withInterimAnswers(outgoing, forward)
	}
	incoming, err := s.conn.RoundTrip(outgoing)
	if err == nil && incoming.StatusCode < http.StatusOK {
		_ = incoming.Body.Close() // nothing is wanted of it
		return nil, errOtherProtocol
	}
	return incoming, err
}

func (s *Session) exchange(outgoing *http.Request, request Request) (*Response, error) {
	ctx, cancel := context.WithCancel(outgoing.Context())
	defer cancel()
	watch := &stopwatch{limit: request.Timeout, limitsEachWait: request.Forward != nil, startedAt: time.Now()}
	watch.alarm = time.AfterFunc(request.Timeout, cancel)
	incoming, err := s.roundTrip(outgoing.WithContext(ctx), request.Forward)
	watch.stop()
	if err != nil {
		return nil, watch.explain(err)
	}
	defer incoming.Body.Close()
	response := &Response{
		Status:   incoming.StatusCode,
		Protocol: incoming.Proto,
		Header:   incoming.Header,
		Trailer:  incoming.Trailer,
		Length:   incoming.ContentLength,
		Took:     watch.spent,
	}
	body := &timedBody{source: incoming, watch: watch, response: response}
	request.Read(response, body)
	if body.err != nil && !response.IsWhole {
		return nil, watch.explain(body.err)
	}
	if incoming.Close || !body.ended && incoming.Body != http.NoBody {
		s.Close()
	}
	return response, nil
}
