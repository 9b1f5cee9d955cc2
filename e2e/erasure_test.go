//go:build slow && unix

package e2e

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const pagesPerMarkedSite = 40

func markerOf(host string) string { return "marked" + strings.TrimSuffix(host, ".test") + "word" }

// crawlMarked stores and indexes sites whose pages each have their site's marker.
func (d *deployment) crawlMarked(hosts ...string) {
	d.Helper()
	d.set(map[string]string{"CRAWL_MIN_DELAY": "0s", "CRAWL_KEEP": "pages", "CASES_PER_HOUR": "0", "CASES_UNDO": "0s"})
	args := []string{"crawl", "--once"}
	for _, host := range hosts {
		for page := range pagesPerMarkedSite {
			route := fmt.Sprint(host, "/", page)
			d.Page(route, strings.Repeat(fmt.Sprintf("%s %s%d ", markerOf(host), markerOf(host), page), 1+page*page/4))
			args = append(args, d.URL(route))
		}
	}
	d.run(args...)
}

// askToTakeDown returns the path of the new case.
func (s *server) askToTakeDown(host string) string {
	return s.post("/takedown", url.Values{"urls": {host}, "reason": {"privacy"}}).header.Get("Location")
}

// approve gives no answer, since the server may be killed before it has one.
func (s *server) approve(number int, session string) {
	_, _ = send("POST", fmt.Sprint(s.url, "/staff/cases/", number), "action=approve&revision=0", session)
}

func (s *server) saysDeleted(link string) bool {
	return strings.Contains(s.get(link, wantJSON).body, fmt.Sprint(`"pages_deleted":`, pagesPerMarkedSite))
}

func (d *deployment) wantErased(host string) {
	d.Helper()
	testbed.Lacks(d, d.storeBytes(), markerOf(host))
	backup := filepath.Join(d.TempDir(), "backup.db")
	d.run("backup", backup)
	testbed.Lacks(d, testbed.StoreFiles(d, backup), markerOf(host))
}

func TestATakedownBesideALongReaderIsReportedOnlyOnceItIsErased(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	d := deploy(t)
	d.crawlMarked("a.test")
	s := d.serve("--no-crawl")
	link, session := s.askToTakeDown("a.test"), s.signIn()
	stopReading := testbed.StartReading(t, d.storeURL)
	s.approve(1, session)
	s.await(t, "a long reader")
	s.optOut("b.test")
	testbed.Equal(t, "said to be deleted", s.saysDeleted(link), false)
	testbed.Lacks(t, s.get(link).body, "were deleted")
	testbed.Equal(t, "hits", d.run("pages", "search", markerOf("a.test")), "")
	d.run("crawl", "--once")
	examination, _, _ := d.try("doctor")
	testbed.Contains(t, examination, "a long reader")

	stopReading()
	testbed.Eventually(t, "the deletion", func() bool { return s.saysDeleted(link) })
	d.wantErased("a.test")
}
