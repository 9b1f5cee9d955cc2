package e2e

import (
	"context"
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

func allLanguages(t *testing.T) []*locales.Printer {
	t.Helper()
	catalog, err := locales.Load(nil, nil)
	testbed.Must(t, err)
	return catalog.Printers
}
