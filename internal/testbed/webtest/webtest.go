// Package webtest runs handlers for tests, on a real store and a movable clock.
package webtest

import (
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/locales"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// WantJSON is the header that asks for JSON.
const WantJSON = "Accept: application/json"

// Rig is a server's front, to which Serve adds the handler under test.
type Rig struct {
	*testing.T
	Clock    *testbed.Clock
	StoreURL string
	Store    *store.Store
	DNS      *testbed.DNS
	Front    *web.Front
	// Headers go with every request, before its own.
	Headers []string
	handler http.Handler
}

// New makes a rig whose configuration adjust may change.
func New(t *testing.T, adjust func(*config.Config)) *Rig {
	t.Helper()
	t.Parallel()
	settings := config.Default()
	if adjust != nil {
		adjust(&settings)
	}
	r := &Rig{T: t, Clock: &testbed.Clock{}, StoreURL: testbed.MigratedStoreURL(t)}
	r.Store = testbed.OpenStore(t, r.StoreURL, r.Clock.Now)
	testbed.Must(t, r.Store.Publish(t.Context(), settings.Policy(), policies.ByServe))
	r.DNS = testbed.NewDNS(t)
	var err error
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	r.Front, err = web.NewFront(r.Store, settings, fetch.NewResolver(r.DNS.Addr()), log)
	testbed.Must(t, err)
	testbed.Must(t, r.Front.Refresh(t.Context()))
	return r
}

// Serve mounts the handler under a prefix, which may be empty.
func (r *Rig) Serve(prefix string, handler http.Handler) {
	r.ServeBeside(prefix, handler, handler)
}

// ServeBeside mounts a handler under a prefix, and another on the rest. Each is held to its OpenAPI document.
func (r *Rig) ServeBeside(prefix string, handler, other http.Handler) {
	r.handler = r.Front.Protect(web.Mount(prefix, r.heldToDescription(handler), r.heldToDescription(other)))
}

// Reply is a recorded answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)

// Hidden returns a page's hidden fields.
func (r Reply) Hidden() url.Values {
	values := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(r.Body, -1) {
		values.Add(field[1], html.UnescapeString(field[2]))
	}
	return values
}

// Do takes headers as "Name: value"; "Peer" sets the connection's address. It
// checks what must be true of every answer.
func (r *Rig) Do(method, path, body string, headers ...string) Reply {
	r.Helper()
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range slices.Concat(r.Headers, headers) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
		if name == "Peer" {
			request.RemoteAddr = value
		}
	}
	recorder := httptest.NewRecorder()
	r.handler.ServeHTTP(recorder, request)
	testbed.Lacks(r, recorder.Body.String(), locales.Missing, "<script", " style=")
	testbed.Contains(r, recorder.Header().Get("Content-Security-Policy"), "default-src 'none'")
	if !strings.HasPrefix(path, "/staff") {
		testbed.Equal(r, "cookies", recorder.Header().Get("Set-Cookie"), "")
	}
	return Reply{recorder.Code, recorder.Header(), recorder.Body.String()}
}

// Get requests a page.
func (r *Rig) Get(path string, headers ...string) Reply {
	r.Helper()
	return r.Do(http.MethodGet, path, "", headers...)
}

// Post sends a form.
func (r *Rig) Post(path string, form url.Values, headers ...string) Reply {
	r.Helper()
	return r.Do(http.MethodPost, path, form.Encode(), headers...)
}

// Want checks an answer's status and pieces of its body.
func (r *Rig) Want(answer Reply, status int, pieces ...string) {
	r.Helper()
	testbed.Equal(r, "status", answer.Status, status)
	testbed.Contains(r, answer.Body, pieces...)
}
