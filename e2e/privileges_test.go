//go:build slow

package e2e

import (
	"net/url"
	"strings"
)

const password = "correct horse battery"

func (s *server) setupLink() string { return s.await(s.t, `http://\S+/staff/setup/\w+`) }

// signIn creates the first administrator and returns the header that carries the session.
func (s *server) signIn() string {
	s.t.Helper()
	cookie, _, _ := strings.Cut(s.post(s.setupLink(), url.Values{"name": {"admin"}, "password": {password}}).header.Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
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
