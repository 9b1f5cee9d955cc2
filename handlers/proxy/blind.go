package proxy

import (
	"context"
	"io"
	"net/http"
	"net/http/httputil"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, gate *fetch.Gate, u site.URL) {
	r.Header.Del("Upgrade") // it would become a tunnel whose URLs cannot be checked
	forwarder := httputil.ReverseProxy{
		Rewrite:   func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = request.In.URL.RawQuery },
		Transport: gate.Forwarder(u, p.permit), ErrorHandler: p.deny, ErrorLog: silence,
	}
	forwarder.ServeHTTP(w, r)
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, gate *fetch.Gate, u site.URL) {
	origin, err := gate.Tunnel(r.Context(), u, p.permit)
	if err != nil {
		p.deny(w, r, err)
		return
	}
	defer origin.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		p.deny(w, r, err)
		return
	}
	defer client.Close()
	defer context.AfterFunc(r.Context(), func() { reset(origin); reset(client) })()
	if _, err := io.WriteString(client, established); err != nil {
		return
	}
	// Whichever way the copies end, the tunnel is over.
	go func() {
		_, _ = io.Copy(origin, buffered)
		_ = origin.Close()
	}()
	_, _ = io.Copy(client, origin)
}
