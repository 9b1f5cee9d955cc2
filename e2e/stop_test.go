package e2e

import (
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// holdAt makes a route wait, once it is reached, until it is let go.
func holdAt(t *testing.T) (reached <-chan struct{}, hold, letGo func()) {
	arrival, release := make(chan struct{}, 100), make(chan struct{})
	return arrival, func() {
		arrival <- struct{}{}
		select {
		case <-release:
		case <-t.Context().Done():
		}
	}, func() { close(release) }
}

func TestOptOutStopsEveryProcessAndOutlivesARestart(t *testing.T) {
	d := deploy(t)
	d.settings["CRAWL_SCOPE"] = "web"
	stopped := []string{"a.test", "www.a.test"}
	d.Endless("a.test")
	d.Endless("www.a.test")
	s := d.serve()
	second := d.start("crawl", d.URL("a.test/"), d.SecureURL("www.a.test/"))
	stillCrawling := d.keepCrawling("shop.a.test")
	d.awaitMore(10, "www.a.test")

	confirmed := s.optOut("https://www.a.test:8443/")
	stillCrawling()
	d.wantStopped("after the confirmation", confirmed, stopped...)

	s.stop(os.Interrupt)
	second.stop(os.Interrupt)
	restarted := time.Now()
	d.settings["CRAWL_ROBOTS_TTL"] = "0s"
	d.Redirect("b.test/go", d.URL("www.a.test/there"))
	d.Page("b.test/", "links", "/go", d.URL("a.test./new"))
	d.Redirect("c.test/robots.txt", d.URL("a.test/robots.txt"))
	testbed.Contains(t, d.run("seed", "add", d.URL("a.test/again"), d.URL("b.test/"), d.URL("c.test/")), "added 2", "excluded 1")
	d.serve()
	testbed.Eventually(t, "the redirects", func() bool { return len(d.Requests("b.test", "c.test")) >= 5 })
	stillCrawling()
	testbed.Equal(t, "requests after the restart", d.since(restarted, stopped...), 0)
	testbed.Equal(t, "requests to the site whose rules are out of reach", d.Paths("c.test"), "/robots.txt")
}

func TestAnswerInFlightIsThrownAwayAndTheQueueStops(t *testing.T) {
	d := deploy(t)
	d.settings["CRAWL_MIN_DELAY"] = "0s"
	reached, hold, letGo := holdAt(t)
	d.Handle("a.test/1", func(w http.ResponseWriter, _ *http.Request) {
		hold()
		_, _ = io.WriteString(w, testbed.HTML("too late"))
	})
	s := d.serve("--no-crawl")
	worker := d.start("crawl", "--once", d.URL("a.test/1"), d.URL("a.test/2"), d.URL("www.a.test/3"))
	<-reached
	s.optOut("a.test")
	letGo()
	<-worker.ended
	testbed.Equal(t, "requests", d.Paths(), "/robots.txt /1")
	testbed.Lacks(t, d.storeBytes(), "too late")
}

func TestOptOutDuringAHandshake(t *testing.T) {
	d := deploy(t)
	reached, hold, letGo := holdAt(t)
	d.OnHandshake(func(string) { hold() })
	s := d.serve()
	d.run("seed", "add", d.SecureURL("a.test/"))
	stillCrawling := d.keepCrawling("shop.a.test")
	<-reached
	s.optOut("a.test")
	letGo()
	stillCrawling()
	testbed.Equal(t, "requests", d.Paths("a.test"), "")
}

func TestARequestOnADyingConnectionIsNotResent(t *testing.T) {
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2"} {
		t.Run(protocol, func(t *testing.T) {
			d := deploy(t)
			d.set(map[string]string{"CRAWL_MIN_DELAY": "0s", "CRAWL_BACKOFF": "10ms"})
			address := map[string]func(string) string{"HTTP/1.1": d.URL, "HTTP/2": d.SecureURL}[protocol]
			reached, hold, letGo := holdAt(t)
			d.Robots("a.test", "")
			d.Page("a.test/a", "fine")
			d.Handle("a.test/b", func(http.ResponseWriter, *http.Request) {
				hold()
				d.HangUp()
				panic(http.ErrAbortHandler)
			})
			s := d.serve()
			d.run("seed", "add", address("a.test/a"), address("a.test/b"), address("a.test/c"))
			<-reached
			testbed.Equal(t, "connections, so /b came on a reused one", d.Connections(), 1)
			s.optOut("a.test")
			letGo()
			d.keepCrawling("shop.a.test")()
			testbed.Equal(t, "requests", d.Paths("a.test"), "/robots.txt /a /b")
		})
	}
}

func TestPauseStopsFetchingButNotTheForm(t *testing.T) {
	d := deploy(t)
	s := d.serve()
	stillCrawling := d.keepCrawling("a.test")
	stillCrawling()
	d.run("pause")
	paused := time.Now()
	s.optOut("b.test")
	s.await(t, "crawling is paused")
	d.wantFailure(1, "paused", "crawl", "--once")
	d.wantStopped("while paused", paused)
	d.run("resume")
	stillCrawling()
}

func TestOnePolicyForAll(t *testing.T) {
	d := deploy(t)
	worker := d.start("crawl")
	d.keepCrawling("a.test")()
	d.set(map[string]string{"CRAWL_MIN_DELAY": "7s", "BOT_NAME": "OtherBot"})
	s := d.serve("--no-crawl")
	published := time.Now()
	testbed.Contains(t, worker.await(t, "another policy has been published.*"), "bot.name, crawl.min_delay")
	testbed.Contains(t, s.get("/").body, "OtherBot/1.0", "at least 7 seconds")
	d.set(map[string]string{"CRAWL_DAILY_CAP": "9", "CRAWL_WORKERS": "3"})
	d.wantFailure(2, "in: crawl.daily_cap\n", "crawl", "--once")
	d.wantStopped("under the old policy", published)
}
