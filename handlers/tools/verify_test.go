package tools

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func withRanges(c *config.Config) {
	c.Bot.IPRanges = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}
}

func logOf(addresses ...string) url.Values {
	var log strings.Builder
	for _, address := range addresses {
		log.WriteString(strings.Replace(webtest.LogLine, "93.184.216.34", address, 1) + "\r\n")
	}
	return url.Values{"ip": {log.String()}}
}

func ourAddresses(count int) (addresses []string) {
	for i := range count {
		addresses = append(addresses, fmt.Sprint("192.0.2.", i+1))
	}
	return addresses
}

func TestVerifyAnswersEachLine(t *testing.T) {
	r := newRig(t, withRanges)
	log := logOf(append(ourAddresses(6), "93.184.216.34", "crawler.example", "93.184.216.35")...)
	r.WantText(r.Post("/verify", log), 200, "Checked: 8. Ours: 6. Not ours: 2.", "Line 6 · Yes: 192.0.2.6", "Line 9 · No: 93.184.216.35", "were not checked: Line 8")
	r.Want(r.Post("/verify", log, wantJSON), 200, `{"ip":"93.184.216.35","ours":false,"line":9}`, `"lines_without_address":[8]`)
}

func TestVerifyNamesItsLimitAndWhatLiesPastIt(t *testing.T) {
	r := newRig(t, withRanges)
	r.WantText(r.Get("/verify"), 200, "Up to 100 at a time")
	log := logOf(ourAddresses(130)...)
	r.WantText(r.Post("/verify", log), 200, "Line 100 · Yes", "Not checked: 30, from line 101 on")
	r.Want(r.Post("/verify", log, wantJSON), 200, `"unchecked":30`)
	r.WantText(r.Post("/verify", url.Values{"ip": {"192.0.2.1" + strings.Repeat("\nx", 2100)}}), 200, "Not checked: 101, from line 2,001 on")
}

func TestVerifyDoesNotCallTheOwnersServerAnImpostor(t *testing.T) {
	r := newRig(t, withRanges)
	for _, line := range []string{
		"2030-12-25 10:00:00 93.184.216.34 GET /a - 443 - 192.0.2.1 DoorstepBot/1.0 - 200 0 0 15",
		`{"OriginIP":"93.184.216.34","ClientIP":"192.0.2.1"}`,
		"server_addr:93.184.216.34\thost:192.0.2.1\tstatus:200",
		`open() failed, client: 192.0.2.1, server: 93.184.216.34`,
		"access.log:" + logOf("192.0.2.1").Get("ip"),
	} {
		page := r.Post("/verify", url.Values{"ip": {line}})
		r.WantText(page, 200, "Yes: 192.0.2.1")
		testbed.Lacks(t, page.Text(), "No: ")
	}
}
