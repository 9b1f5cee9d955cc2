package owner

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

var refreshRobots = url.Values{"site": {"a.test"}, "refresh": {"1"}}

func (r crawledRig) timesAsked(host, path string) int {
	return strings.Count(r.Web.Paths(host)+" ", path+" ")
}

func TestASiteAtItsCapStillHasRoomForItsOwner(t *testing.T) {
	const dailyCap = 20
	r := newCrawledRig(t, func(c *config.Config) { c.Crawl.DailyCap = dailyCap })
	r.Web.Endless("a.test")
	r.Seed("a.test/")
	r.Crawl()
	crawled := len(r.Web.Requests("a.test"))
	for range policy.JobsPerDay {
		r.Want(r.Post("/robots-test", refreshRobots), 200)
		r.Crawl()
	}
	testbed.Equal(t, "readings of robots.txt", r.timesAsked("a.test", "/robots.txt"), 3)
	r.WantText(r.Get("/robots-test?site=a.test"), 200, "Waiting until", "daily limit")

	// Refreshes have left room for a check, and the cap itself holds.
	link := r.proveByFile("a.test")
	r.WantText(r.Get(link), 200, "because the daily limit has been reached")
	r.WantText(r.Follow(r.Post(link, checkFile)), 200, "will look for the token", "Waiting until")
	r.Crawl()
	testbed.Equal(t, "requests by the crawl, and in all", []int{crawled, len(r.Web.Requests("a.test"))}, []int{16, dailyCap})
	r.Clock.Advance(policy.Day + time.Minute)
	r.Crawl()
	testbed.Lacks(t, r.Get(link).Text(), "will look for the token")
}

func TestACheckOutlastsTheBackOffOfAFailedRobotsFile(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.Web.Reply("a.test/robots.txt", 503, "")
	r.Seed("a.test/")
	r.Crawl()
	link, record := r.Claim("a.test")
	r.Web.Reply("a.test"+proof.FilePath, 200, record)
	claim, err := r.Store.Owners.ProofByLink(t.Context(), secret.Token(strings.TrimPrefix(link, "/owner/")))
	testbed.Must(t, err)
	testbed.Must(t, r.Store.Owners.RequestCheck(t.Context(), claim, r.URL("a.test"+proof.FilePath), false))
	r.Crawl()
	r.WantText(r.Get(link), 200, "Waiting until")
	r.Web.Robots("a.test", "")
	r.Clock.Advance(6 * time.Minute)
	r.Crawl()
	r.wantProved(link)
}

func TestACheckInBackOffSaysUntilWhenAndThenGoesFirst(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.Web.Reply("a.test/", 503, "", "Retry-After: 7200")
	r.Seed("a.test/")
	r.Crawl()
	link, record := r.Claim("a.test")
	r.Web.Reply("a.test"+proof.FilePath, 200, record)
	until := r.Web.Requests("a.test")[1].Start.Add(2 * time.Hour).UTC().Format("2 January 2006, 15:")
	r.WantText(r.Follow(r.Post(link, checkFile)), 200, "Waiting until "+until, "because of errors", "A DNS record is checked at once")
	r.WantText(r.Post("/robots-test", refreshRobots), 200, "Waiting until "+until)
	r.Crawl()
	testbed.Equal(t, "requests during the back-off", r.Web.Paths("a.test"), "/robots.txt /")
	r.Clock.Advance(2*time.Hour + time.Minute)
	r.Crawl()
	testbed.Equal(t, "requests", r.Web.Paths("a.test"), "/robots.txt / /robots.txt "+proof.FilePath+" /")
	r.wantProved(link)
}

func TestAPauseDoesNotLockItsOwnerOut(t *testing.T) {
	r := newCrawledRig(t, nil)
	link := r.proveByFile("a.test")
	r.Want(r.Post(link, url.Values{"action": {"pace"}, "pause": {r.Clock.Now().AddDate(0, 2, 0).Format(time.DateOnly)}}), 303)
	r.Seed("a.test/page")
	for range 4 {
		r.Clock.Advance(5 * policy.Day)
		r.Crawl()
	}
	r.wantProved(link)
	before := r.timesAsked("a.test", "/robots.txt")
	r.Post("/robots-test", refreshRobots)
	r.Crawl()
	testbed.Equal(t, "new readings and pages", []int{r.timesAsked("a.test", "/robots.txt") - before, r.timesAsked("a.test", "/page")}, []int{1, 0})
	r.Want(r.Press(r.Get(link), "End the pause now", nil), 303)
	r.Crawl()
	testbed.Equal(t, "pages after the pause", r.timesAsked("a.test", "/page"), 1)
}

func TestWhateverElseACheckWaitsForIsSaid(t *testing.T) {
	r := newRig(t, nil)
	link, _ := r.Claim("a.test")
	r.WantText(r.Follow(r.Post(link, checkFile)), 200, "https://a.test"+proof.FilePath, "The crawler is not running")
	testbed.Must(t, r.Store.Logbook.Heartbeat(t.Context(), "worker", logbook.Working, 0))
	r.WantText(r.Get(link), 200, "It is next in line")
	hour := r.Clock.Now().UTC().Hour()
	testbed.Must(t, testbed.SetOwnerSettings(t.Context(), r.Store, "a.test", policy.OwnerSettings{QuietFrom: hour, QuietTo: (hour + 2) % 24}))
	r.WantText(r.Get(link), 200, "quiet hours to end")
	testbed.Must(t, r.Store.Policies.SetPaused(t.Context(), true, audit.By{}))
	r.WantText(r.Get(link), 200, "the operator has paused")
	r.OptOut("a.test")
	r.WantText(r.Get(link), 200, "the crawler may not look. Use the DNS record")
	r.Want(r.Get(link, wantJSON), 200, `"last_check":"excluded"`)
	r.WantText(r.Post(link, checkFile), 422, "Use the DNS record")
}

func TestAStrangerCannotUseUpTheOwnersChecks(t *testing.T) {
	r := newCrawledRig(t, nil)
	pester := func(clients int) {
		for i := range 2 * policy.JobsPerDay {
			stranger, _ := r.Claim("a.test")
			r.Post(stranger, checkFile, fmt.Sprintf("Peer: 198.51.100.%d:1", i%clients))
			r.Crawl()
		}
	}
	pester(1)
	owner := r.proveByFile("a.test")
	pester(12)
	before := r.timesAsked("a.test", proof.FilePath)
	r.Post(owner, checkFile)
	r.Crawl()
	testbed.Equal(t, "checks for the owner", r.timesAsked("a.test", proof.FilePath)-before, 1)

	// A newcomer's check is put off and not refused, however many others wait.
	newcomer, record := r.Claim("a.test")
	r.Web.Reply("a.test"+proof.FilePath, 200, record)
	r.WantText(r.Follow(r.Post(newcomer, checkFile)), 200, "put off until")
	r.Clock.Advance(policy.Day + time.Minute)
	r.Crawl()
	r.wantProved(newcomer)
}

func TestACheckThatWasPutOffEndsIfTheSiteOptsOut(t *testing.T) {
	r := newCrawledRig(t, nil)
	link, _ := r.Claim("a.test")
	for range 4 {
		r.Post(link, checkFile)
		r.Crawl()
	}
	r.WantText(r.Get(link), 200, "put off until")
	r.OptOut("a.test")
	r.Clock.Advance(7 * time.Hour)
	r.Crawl()
	_, _, err := r.Store.Lift(t.Context(), exclusion.Lift{Rule: site.Site("a.test").Rule(), Sources: exclusion.Sources}, audit.By{})
	testbed.Must(t, err)
	r.Want(r.Get(link, wantJSON), 200, `"last_check":"excluded"`)
}

func TestWaitingRefreshesDoNotGoBeforeACheck(t *testing.T) {
	r := newCrawledRig(t, func(c *config.Config) { c.Crawl.DailyCap = 20 })
	r.Web.Endless("a.test")
	r.Seed("a.test/")
	r.Seed("www.a.test/")
	for range 3 {
		r.Crawl()
		r.Post("/robots-test", refreshRobots)
	}
	r.proveByFile("a.test")
}

func TestAFailedCheckNamesWhatWasAskedAndWhatCameBack(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.Web.Reply("forbidden.test"+proof.FilePath, 403, "")
	r.Web.Reply("wrong.test"+proof.FilePath, 200, "<b>another</b> token")
	r.Web.Redirect("moved.test"+proof.FilePath, "/sign-in")
	r.Web.Robots("closed.test", "User-agent: *\nDisallow: /.well")
	r.Web.Reply("down.test/robots.txt", 503, "")
	r.DNS.SetAddress("nowhere.test", netip.Addr{})
	r.DNS.SetAddress("www.nowhere.test", netip.Addr{})
	for host, want := range map[string]string{
		"absent.test": proof.FilePath + " Answer HTTP 404", "forbidden.test": proof.FilePath + " Answer HTTP 403",
		"wrong.test": "HTTP 200 <b>another</b> token", "moved.test": "/sign-in", "closed.test": "robots.txt Disallow: /.well",
		"down.test": "/robots.txt Answer HTTP 503", "nowhere.test": "DNS has no address for that name",
	} {
		link, _ := r.Claim(host)
		r.Post(link, checkFile)
		r.Crawl()
		r.WantText(r.Get(link), 200, "Asked for http://"+host, want)
	}
	link, _ := r.Claim("a.test")
	r.WantText(r.Follow(r.Post(link, checkDNS)), 200, "Asked for _doorstep.a.test Answer There is no TXT record")
	r.DNS.SetTexts("_doorstep.a.test", "doorstep-verification=OLD")
	r.WantText(r.Follow(r.Post(link, checkDNS)), 200, "TXT doorstep-verification=OLD")
}

func TestASiteThatExistsOnlyWithWWWCanProve(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.DNS.SetAddress("a.test", netip.Addr{})
	link, record := r.Claim("a.test")
	r.Web.Reply("www.a.test"+proof.FilePath, 200, record)
	r.Post(link, checkFile)
	r.Crawl()
	r.wantProved(link)
	r.proveByFile("www.b.test")

	chosen, _ := r.Claim("c.test")
	r.WantText(r.Follow(r.Post(chosen, url.Values{"action": {"check"}, "method": {"meta"}, "host": {"www.c.test"}, "plain": {"1"}})), 200, "http://www.c.test/")
	r.WantText(r.Post(chosen, url.Values{"action": {"check"}, "method": {"meta"}, "host": {"other.test"}}), 422, "Choose one of the options")
}

func TestARefreshCoversBothNames(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.Seed("a.test/")
	r.Seed("www.a.test/")
	r.Crawl()
	r.Want(r.Post("/robots-test", refreshRobots), 200)
	r.Crawl()
	testbed.Equal(t, "readings", []int{r.timesAsked("a.test", "/robots.txt"), r.timesAsked("www.a.test", "/robots.txt")}, []int{2, 2})
}
