package webtest

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// OptOut sends the opt-out form.
func (r *Rig) OptOut(typed string, headers ...string) Reply {
	r.Helper()
	return r.Post("/opt-out", url.Values{"site": {typed}}, headers...)
}

// WantStopped checks every exclusion in the store, as targets in order.
func (r *Rig) WantStopped(targets string) {
	r.Helper()
	found, err := r.Store.Exclusions.Find(r.Context(), "", exclusion.Exclusion{}, 1000)
	testbed.Must(r, err)
	var got []string
	for _, e := range found {
		got = append(got, e.Target())
	}
	testbed.Equal(r, "exclusions", strings.Join(got, " "), targets)
}

// WantText checks the words of a page's main part.
func (r *Rig) WantText(page Reply, status int, pieces ...string) {
	r.Helper()
	testbed.Equal(r, "status", page.Status, status)
	testbed.Contains(r, page.Text(), pieces...)
}

// WantExcluded asks the status page about a site.
func (r *Rig) WantExcluded(name string, excluded bool) {
	r.Helper()
	r.Want(r.Get("/status?site="+name, WantJSON), 200, map[bool]string{true: `"excluded":true`, false: `"excluded":false`}[excluded])
}

// Count counts rows: a table, and perhaps a condition.
func (r *Rig) Count(table string) int {
	return testbed.Count(r, r.StoreURL, `SELECT count(*) FROM `+table)
}

// Create posts a form that answers with a private link, and returns its path.
func (r *Rig) Create(path, key string, form url.Values) string {
	r.Helper()
	answer := r.Post(path, form, WantJSON)
	r.Want(answer, 201)
	var links map[string]string
	testbed.Must(r, json.Unmarshal([]byte(answer.Body), &links))
	return strings.TrimPrefix(links[key], r.Front.Frame.URL)
}

// Claim starts a proof of control, and returns its private link and its DNS record.
func (r *Rig) Claim(name string) (link, record string) {
	r.Helper()
	link = r.Create("/owner", "owner_url", url.Values{"site": {name}})
	var answer struct{ Record string }
	testbed.Must(r, json.Unmarshal([]byte(r.Get(link, WantJSON).Body), &answer))
	return link, answer.Record
}

// ProveInDNS returns the path of a proven owner's page.
func (r *Rig) ProveInDNS(name string) string {
	r.Helper()
	link, record := r.Claim(name)
	r.DNS.SetTexts("_doorstep."+name, record)
	r.Want(r.Post(link, url.Values{"action": {"check"}, "method": {"dns"}}), 303)
	return link
}

// LogLine is what a site's access log says of a visit.
const LogLine = `93.184.216.34 - - [25/Dec/2030:10:00:00 +0000] "GET /a HTTP/1.1" 200 5 "https://referrer.example/" "DoorstepBot/1.0"`
