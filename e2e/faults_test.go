//go:build slow && unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAFullDiskConfirmsNothingAndStopsTheCrawl(t *testing.T) {
	d := deploy(t)
	d.onSmallDisk(24)
	d.settings["SERVER_OPT_OUTS_PER_HOUR"] = "0"
	s := d.serve()
	stillCrawling := d.keepCrawling("a.test")
	stillCrawling()
	empty := d.fillDisk(0)

	b := startBurst(s, "full")
	b.clients.Wait()
	testbed.Eventually(t, "a refusal", func() bool {
		name := fmt.Sprint("late", b.count(), ".test")
		answer := s.post("/opt-out", url.Values{"site": {name}})
		if answer.status == http.StatusSeeOther {
			b.confirmed[name] = time.Now()
		}
		return strings.Contains(answer.body, "was not saved")
	})
	s.await(t, "disk is full")
	full := time.Now()
	time.Sleep(time.Second)
	d.wantStopped("that could not be recorded", full)
	empty()
	b.confirmed["after.test"] = s.optOut("after.test")
	stillCrawling()
	s.kill()
	d.wantStored(b)
}

func TestALockedStoreConfirmsNothingAndStopsTheCrawl(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	d := deploy(t)
	s := d.serve()
	stillCrawling := d.keepCrawling("a.test")
	stillCrawling()
	unlock := testbed.Lock(t, d.storeURL)
	locked := time.Now()
	testbed.Contains(t, s.post("/opt-out", url.Values{"site": {"b.test"}}).body, "was not saved")
	d.wantStopped("that could not be recorded", locked)
	unlock()
	s.optOut("b.test")
	stillCrawling()
}

func TestSlowClientsHoldNobodyUpAndAreDropped(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	s := deploy(t).serve("--no-crawl")
	var slow []net.Conn
	for i := range 200 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		testbed.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, "POST /opt-out HTTP/1.1\r\nHost: x\r\n"+
			[]string{"", "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\nsite=half.test"}[i%2])
		testbed.Must(t, err)
		slow = append(slow, conn)
	}
	s.optOut("a.test")
	for _, conn := range slow {
		wantClosed(t, "a slow client's connection", conn)
	}
	testbed.Contains(t, s.get("/status?site=half.test", wantJSON).body, `"excluded":false`)
}
