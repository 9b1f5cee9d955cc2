package fetch

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestARelaySendsOnlyTheRequestThatItChecked(t *testing.T) {
	web := testbed.NewWeb(t, time.Now)
	gate := gateTo(t, web)
	checked, err := site.ParseURL(web.URL("a.test/page"))
	testbed.Must(t, err)
	forwarder := gate.Forwarder(checked, func(context.Context) error { return nil })
	for _, change := range map[string]func(*http.Request){
		"nothing":         func(*http.Request) {},
		"the path":        func(r *http.Request) { r.URL.Path = "/other" },
		"the query":       func(r *http.Request) { r.URL.RawQuery = "x=1" },
		"the Host header": func(r *http.Request) { r.Host = "b.test" },
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, checked.String(), nil)
		testbed.Must(t, err)
		change(request)
		response, err := forwarder.RoundTrip(request)
		testbed.Must(t, err)
		testbed.Must(t, response.Body.Close())
	}
	testbed.Equal(t, "requests", web.Paths("a.test"), "/page /page /page /page")
}
