//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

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

func TestATakedownIsErasedWhereverAKillInterruptsIt(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	d, random := deploy(t), rand.New(rand.NewPCG(9, 10))
	var hosts []string
	for round := range killRounds(t) {
		hosts = append(hosts, fmt.Sprintf("s%d.test", round))
	}
	d.crawlMarked(append(hosts, "kept.test")...)
	s := d.serve("--no-crawl")
	session := s.signIn()
	for round, host := range hosts {
		link := s.askToTakeDown(host)
		go s.approve(round+1, session)
		time.Sleep(time.Duration(random.IntN(2<<random.IntN(8))) * time.Millisecond)
		s.kill()
		reported := testbed.Count(t, d.storeURL, fmt.Sprint(`SELECT count(*) FROM cases WHERE state = 'approved' AND NOT deleting AND id = `, round+1))
		if reported == 1 {
			testbed.Lacks(t, d.storeBytes(), markerOf(host))
		}
		s = d.serve("--no-crawl")
		s.approve(round+1, session) // in case the kill came first
		testbed.Eventually(t, "the deletion", func() bool { return s.saysDeleted(link) })
		d.wantErased(host)
	}
	testbed.Equal(t, "hits that stay", strings.Count(d.run("pages", "search", "--limit", "99", markerOf("kept.test")), "\n"), pagesPerMarkedSite)
	testbed.Equal(t, "sound", testbed.Count(t, d.storeURL, `SELECT count(*) FROM pragma_integrity_check WHERE integrity_check = 'ok'`), 1)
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
