package e2e

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestUnreadableStoreStopsAllFetching(t *testing.T) {
	d := deploy(t)
	s := d.serve()
	stillCrawling := d.keepCrawling("a.test")
	stillCrawling()
	testbed.Exec(t, d.storeURL, `ALTER TABLE exclusions RENAME TO mislaid`)
	broken := time.Now()

	answer := s.post("/es/opt-out", url.Values{"site": {"b.test"}})
	testbed.Equal(t, "form, readiness and page", []int{answer.status, s.get("/readyz").status, s.get("/").status}, []int{503, 503, 200})
	testbed.Contains(t, answer.body, `value="b.test"`)
	testbed.Contains(t, s.post("/opt-out", url.Values{"site": {"b.test"}}).body, "was not saved")
	time.Sleep(time.Second)
	d.wantStopped("without a store", broken)
	testbed.Exec(t, d.storeURL, `ALTER TABLE mislaid RENAME TO exclusions`)
	stillCrawling()
}

func TestNothingAboutThePersonIsKept(t *testing.T) {
	for proxies, warnings := range map[string]int{"127.0.0.0/8": 0, "": 1} {
		t.Run("trusting "+proxies, func(t *testing.T) {
			d := deploy(t)
			d.settings["SERVER_TRUSTED_PROXIES"] = proxies
			s := d.serve("--verbose")
			marked := []string{"X-Forwarded-For: 203.0.113.77", "User-Agent: MarkedAgent", "Referer: https://marked-referrer.test/"}
			for _, typed := range []string{"https://markeduser:markedpassword@kept.test/?utm_source=markedquery", "other.test/?markedquery", "markedmail@other.test", "other.test/markedpath"} {
				answer := s.post("/opt-out", url.Values{"site": {typed}}, marked...)
				testbed.Lacks(t, fmt.Sprint(answer.header), "marked", "Set-Cookie")
				s.get("/status?site="+url.QueryEscape(typed), marked...)
			}
			testbed.Exec(t, d.storeURL, `ALTER TABLE changes RENAME TO mislaid`)
			testbed.Equal(t, "a failing save", s.post("/opt-out", url.Values{"site": {"https://u:markedpassword@lost.test"}}, marked...).status, 503)
			evidence := d.storeBytes()
			s.stop(os.Interrupt)
			evidence += d.storeBytes() + s.log()
			testbed.Contains(t, evidence, "kept.test", "a request failed")
			testbed.Lacks(t, strings.ToLower(evidence), "marked", "203.0.113")
			testbed.Equal(t, "warnings about ignored headers", strings.Count(s.log(), "ignoring forwarding headers"), warnings)
		})
	}
}
