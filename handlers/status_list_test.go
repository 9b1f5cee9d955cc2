package handlers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

const sendsJSON = "Content-Type: application/json; charset=utf-8"

// oneByOne is the answer to a list, put together from those of GET.
func (r rig) oneByOne(items ...string) string {
	var answers []string
	for _, item := range items {
		answers = append(answers, strings.TrimSpace(r.Get("/status?site="+url.QueryEscape(item), wantJSON).Body))
	}
	return `{"sites":[` + strings.Join(answers, ",") + "]}\n"
}

func TestEachItemOfAListIsAnsweredInItsPlaceAsGetWould(t *testing.T) {
	r := newRig(t, webtest.Lab)
	r.Want(r.OptOut("a.org", wantJSON), 200)
	r.Want(r.Do("POST", "/opt-out", "site=b.org/anna&scope=prefix&use=train-ai", wantJSON), 200)
	items := []string{"b.org", "a.org", "co.uk", "", "https://www.a.org/x", "not a site", "b.org/anna/x", "news.org/a b.html", "a.org", "bücher.de"}
	want := r.oneByOne(items...)
	testbed.Contains(t, want, `"excluded":true`, `"refused_uses_in_section"`, `"public_suffix"`, `"empty"`, `"broken"`)

	testbed.Equal(t, "as a form", r.Post("/status", url.Values{"site": items}).Body, want)
	testbed.Equal(t, "from a browser", r.Post("/de/status", url.Values{"site": items}, "Accept: text/html").Body, want)
	object, err := json.Marshal(map[string][]string{"site": items})
	testbed.Must(t, err)
	testbed.Equal(t, "as JSON", r.Do("POST", "/status", string(object), sendsJSON).Body, want)
	testbed.Equal(t, "look-ups", r.DNS.Asked("_doorstep.b.org")+r.DNS.Asked("b.org"), 0)

	meant := url.Values{"site": {"@anna@b.org"}, "meant": {"b.org/@anna"}}
	testbed.Equal(t, "with a reading", r.Post("/status", meant).Body, r.oneByOne("b.org/@anna"))
}

func TestAFieldMayHoldAList(t *testing.T) {
	r := newRig(t, nil)
	want := r.oneByOne("a.org/x", "b.test", "co.uk", "c.org")
	for _, values := range [][]string{
		{"a.org/x\nb.test\nco.uk\nc.org\n"},
		{"\uFEFFa.org/x\r\n\r\nb.test\rco.uk\r\n  c.org"},
		{"1. a.org/x\n2. b.test\n3. co.uk\n4. c.org"},
		{"a.org/x", "b.test, co.uk c.org"},
	} {
		testbed.Equal(t, fmt.Sprintf("%q", values), r.Post("/status", url.Values{"site": values}).Body, want)
	}
	r.Want(r.Do("POST", "/status", `{"site":"a.org/x\nb.test;co.uk,c.org"}`, sendsJSON), 200, want)
}

func TestTheLimitsOfAList(t *testing.T) {
	r := newRig(t, nil)
	names := make([]string, maxStatusItems+1)
	for i := range names {
		names[i] = fmt.Sprintf("site%d.org", i)
	}
	full := r.Post("/status", url.Values{"site": {strings.Join(names[1:], ",")}})
	testbed.Equal(t, "answers", strings.Count(full.Body, `"site":`), maxStatusItems)
	for _, values := range [][]string{names, {strings.Join(names, "\n")}, {strings.Join(names, " ")}} {
		r.Want(r.Post("/status", url.Values{"site": values}), 422, `"code":"too_many"`)
	}
	tooLong := strings.Repeat("a", maxStatusListBytes)
	r.Want(r.Post("/status", url.Values{"site": {tooLong}}), 413, `"code":"too_large"`)
	r.Want(r.Do("POST", "/status", `{"site":"`+tooLong+`"}`, sendsJSON), 413, `"code":"too_large"`)

	r.Want(r.Do("POST", "/status", "site=&site=+"), 422, `"code":"empty"`)
	r.Want(r.Do("POST", "/status?site=a.org", ""), 422, `"code":"field_in_address"`)
	r.Want(r.Do("POST", "/status", `{"sites":["a.org"]}`, sendsJSON), 422, `{"input":"sites","code":"unused_field"}`)
	for _, body := range []string{``, `["a.org"]`, `{"site":[1]}`, `{"site":"a.org"} x`} {
		r.Want(r.Do("POST", "/status", body, sendsJSON), 400, `"code":"bad_request"`)
	}
}

// slowReader has something happen before it takes a part of an answer.
type slowReader struct {
	http.ResponseWriter
	onWrite func()
}

func (s slowReader) Write(data []byte) (int, error) {
	s.onWrite()
	return s.ResponseWriter.Write(data)
}

func TestAListThatIsBeingSentHoldsNothingUp(t *testing.T) {
	r := newRig(t, nil)
	answer := r.listWhile("site=a.org&site=b.org", func() {
		r.Want(r.OptOut("b.org", wantJSON), 200)
		r.Want(r.Do("POST", "/status", "site=b.org"), 200, `"excluded":true`)
	})
	testbed.Equal(t, "the list", answer, r.oneByOne("a.org", "b.org"))
}

func TestAListIsCutOffIfTheStoreFails(t *testing.T) {
	r := newRig(t, nil)
	defer func() {
		testbed.Equal[any](t, "the connection's end", recover(), http.ErrAbortHandler)
		r.Want(r.Do("POST", "/status", "site=a.org"), 503, `"code":"unavailable"`)
	}()
	r.listWhile("site=a.org&site=b.org", func() { testbed.Exec(t, r.StoreURL, `ALTER TABLE exclusions RENAME TO lost`) })
}

// listWhile posts a list, and does something while the first item is being sent.
func (r rig) listWhile(form string, meanwhile func()) string {
	request := httptest.NewRequest(http.MethodPost, "/status", strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	recorder := httptest.NewRecorder()
	New(r.Front).ServeHTTP(slowReader{recorder, sync.OnceFunc(meanwhile)}, request)
	return recorder.Body.String()
}

func TestOnlyTheStatusAndTheBotsAllowAnyOrigin(t *testing.T) {
	r := newRig(t, nil)
	r.Headers = []string{"Origin: https://elsewhere.test", "Sec-Fetch-Site: cross-site"}
	for request, status := range map[string]int{
		"GET /status?site=a.org": 200, "GET /de/status?site=co.uk": 422, "POST /status": 200, "POST /de/status?use=search": 422,
		"PUT /status": 405, "OPTIONS /status": 204, "OPTIONS /de/status": 204,
		"GET /bots.json": 200, "HEAD /de/bots.json": 200, "OPTIONS /bots.json": 204,
	} {
		method, path, _ := strings.Cut(request, " ")
		answer := r.Do(method, path, "site=a.org")
		testbed.Equal(t, request, answer.Status, status)
		testbed.Equal(t, request, answer.Header.Get("Access-Control-Allow-Origin"), "*")
		testbed.Equal(t, request, answer.Header.Get("Access-Control-Allow-Credentials"), "")
	}
	for _, request := range []string{"GET /", "POST /opt-out", "OPTIONS /opt-out", "GET /receipt?site=a.org", "GET /openapi.json", "GET /status/x"} {
		method, path, _ := strings.Cut(request, " ")
		testbed.Equal(t, request, r.Do(method, path, "site=a.org").Header.Get("Access-Control-Allow-Origin"), "")
	}
	r.WantStopped("")
}
