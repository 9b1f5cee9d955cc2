package proxy

import (
	"context"
	"maps"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/relay"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// unsentHeaders would open a protocol that cannot be read,
// or make a server answer for another URL than the one checked.
// The names are in canonical form.
var unsentHeaders = []string{
	"Upgrade", "Http2-Settings", "Expect",
	"X-Original-Url", "X-Rewrite-Url", "X-Host", "X-Http-Host-Override",
}

// A browser names itself in these too.
const clientHintPrefix = "Sec-Ch-Ua"

// What has come of a slow answer waits no longer than this for more.
const flushInterval = 100 * time.Millisecond

// inspect serves a request that has come to the proxy, or through one of its tunnels.
func (p *Proxy) inspect(w http.ResponseWriter, r *http.Request) {
	c := &connection{token: tokenOf(r)}
	target := inspectedTargetOf
	tunnel, isInTunnel := r.Context().Value(http.LocalAddrContextKey).(*openedTunnel)
	if isInTunnel {
		c.token, target = tunnel.token, tunnel.targetOf
	}
	bot, err := p.botOf(r.Context(), c.token)
	if err == nil {
		c.url, err = target(r)
	}
	switch {
	case err != nil:
		if isInTunnel {
			w.Header().Set("Connection", "close") // a new tunnel may have another token or host
		}
		p.deny(w, r, err)
	case r.Method == http.MethodConnect:
		p.openTunnel(w, r, c)
	default:
		p.watched(w, r, c, func(r *http.Request) { p.passOn(w, r, c.url, bot) })
	}
}

// inspectedTargetOf reads the URL as it was sent, since Go's own reading may change its escapes.
func inspectedTargetOf(r *http.Request) (site.URL, error) {
	if r.URL.IsAbs() {
		return site.ParseURL(r.RequestURI)
	}
	return targetOf(r)
}

func (p *Proxy) botOf(ctx context.Context, token secret.Token) (*visit.Bot, error) {
	found, err := p.authorise(ctx, token)
	if err != nil {
		return nil, err
	}
	bot := p.relay.Bot(found.Bot)
	if bot == nil {
		return nil, errUnlistedBot
	}
	if found.Inspected {
		return bot, nil
	}
	return bot, p.store.Accounts.NoteInspected(ctx, found.Name)
}

func (p *Proxy) passOn(w http.ResponseWriter, r *http.Request, u site.URL, bot *visit.Bot) {
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool {
		return slices.Contains(unsentHeaders, name) || strings.HasPrefix(name, clientHintPrefix)
	})
	w.Header()["Content-Type"] = nil // or the server would guess one where the site gave none
	stopWatching := func() bool { return true }
	defer func() { stopWatching() }()
	forwarder := httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {}, // it drops the headers that are about the way here
		Transport: relayTransport{relay: p.relay, url: u, bot: bot},
		ModifyResponse: func(response *http.Response) error {
			response.Header.Del(denialHeader) // a site must not speak for the proxy
			response.Header.Del("Alt-Svc")    // it would lead a crawler round the proxy
			// A crawler that has stopped reading must not outlast the watcher's cut.
			stopWatching = context.AfterFunc(r.Context(), func() {
				_ = http.NewResponseController(w).SetWriteDeadline(time.Now())
			})
			return nil
		},
		FlushInterval: flushInterval, ErrorHandler: p.deny, ErrorLog: silence, BufferPool: &p.buffers,
	}
	forwarder.ServeHTTP(w, r)
}

type relayTransport struct {
	relay *relay.Relay
	url   site.URL
	bot   *visit.Bot
}

func (t relayTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.relay.Send(request, t.url, t.bot)
}

const bufferBytes = 32 << 10

// bufferPool saves a new buffer for every answer.
type bufferPool struct{ free sync.Pool }

func (b *bufferPool) Get() []byte {
	if buffer, found := b.free.Get().(*[bufferBytes]byte); found {
		return buffer[:]
	}
	return make([]byte, bufferBytes)
}

func (b *bufferPool) Put(buffer []byte) { b.free.Put((*[bufferBytes]byte)(buffer)) }
