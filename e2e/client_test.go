package e2e

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/locales"
)

const wantJSON = "Accept: application/json"

// server is a running serve.
type server struct {
	*process
	t   *testing.T
	url string
}

func serving(t *testing.T, p *process) *server {
	t.Helper()
	return &server{process: p, t: t, url: p.await(t, `serving the bot page" url=(\S+)`)}
}

var client = &http.Client{
	Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 32},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type reply struct {
	status int
	header http.Header
	body   string
}

func send(method, address, body string, headers ...string) (reply, error) {
	request, err := http.NewRequestWithContext(context.Background(), method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}, err
}

func (s *server) do(method, path, body string, headers ...string) reply {
	s.t.Helper()
	answer, err := send(method, s.url+strings.TrimPrefix(path, s.url), body, headers...)
	testbed.Must(s.t, err)
	return answer
}

func (s *server) get(path string, headers ...string) reply {
	s.t.Helper()
	return s.do(http.MethodGet, path, "", headers...)
}

func (s *server) post(path string, form url.Values, headers ...string) reply {
	s.t.Helper()
	return s.do(http.MethodPost, path, form.Encode(), headers...)
}

// optOut returns the moment of the confirmation.
func (s *server) optOut(sites string) time.Time {
	s.t.Helper()
	answer := s.post("/opt-out", url.Values{"site": {sites}}, wantJSON)
	if answer.status != http.StatusOK {
		s.t.Fatalf("opting out %s: %+v", sites, answer)
	}
	return time.Now()
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func allLanguages(t *testing.T) []*locales.Printer {
	t.Helper()
	catalog, err := locales.Load(nil, nil)
	testbed.Must(t, err)
	return catalog.Printers
}

// proveTwice returns the paths of two private links that have both proved a site in DNS.
func proveTwice(s *server, d *deployment) (links []string) {
	const name = "a.test"
	var records []string
	for range 2 {
		link := strings.TrimPrefix(decode[map[string]string](s.t, s.post("/owner", url.Values{"site": {name}}, wantJSON).body)["owner_url"], s.url)
		records = append(records, decode[struct{ Record string }](s.t, s.get(link, wantJSON).body).Record)
		d.DNS.SetTexts(name, records...)
		s.post(link, url.Values{"action": {"check"}, "method": {"dns"}})
		links = append(links, link)
	}
	return links
}

const password = "correct horse battery"

func (s *server) setupLink() string { return s.await(s.t, `http://\S+/staff/setup/\w+`) }

// signIn creates the first administrator and returns the header that carries the session.
func (s *server) signIn() string {
	s.t.Helper()
	cookie, _, _ := strings.Cut(s.post(s.setupLink(), url.Values{"name": {"admin"}, "password": {password}}).header.Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
}
