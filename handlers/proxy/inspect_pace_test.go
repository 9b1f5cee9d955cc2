package proxy

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestEachLongRestIsAnsweredWithTheRealTime(t *testing.T) {
	const hour = time.Hour
	wishing := func(wishes func(now time.Time) policy.OwnerSettings) func(*crawler) {
		return func(c *crawler) {
			c.want("a.test/", "200")
			testbed.Must(c, testbed.SetOwnerSettings(c.Context(), c.store, "a.test", wishes(c.clock.Now())))
		}
	}
	answering := func(status int, headers ...string) func(*crawler) {
		return func(c *crawler) {
			c.Reply("a.test/first", status, "the site's own words", headers...)
			testbed.Equal(c, "body", c.want("a.test/first", strconv.Itoa(status)).body, "the site's own words")
		}
	}
	for name, test := range map[string]struct {
		cause func(*crawler)
		wait  time.Duration
	}{
		"Crawl-delay": {func(c *crawler) { c.Robots("a.test", "User-agent: Finder\nCrawl-delay: 600") }, 10 * time.Minute},
		"Crawl-delay of the site's other origin": {func(c *crawler) {
			c.want("a.test/", "200")
			c.Robots("www.a.test", "User-agent: Finder\nCrawl-delay: 600")
			c.want("www.a.test/robots.txt", "200")
		}, 10 * time.Minute},
		"back-off":                  {answering(http.StatusInternalServerError), 5 * time.Minute},
		"Retry-After":               {answering(http.StatusTooManyRequests, "Retry-After: 1800"), hour / 2},
		"Retry-After on a redirect": {answering(http.StatusFound, "Retry-After: 120"), 2 * time.Minute},
		"the owner's pause":         {wishing(func(now time.Time) policy.OwnerSettings { return policy.OwnerSettings{PausedUntil: now.Add(hour)} }), hour},
		"the owner's delay": {wishing(func(time.Time) policy.OwnerSettings {
			return policy.OwnerSettings{Limits: policy.Limits{Delay: hour / 2}}
		}), hour / 2},
		"staff's cap": {func(c *crawler) {
			testbed.Must(c, c.store.Frontier.Throttle(c.Context(), "a.test", nil, policy.Limits{DailyCap: 3}, staff))
			c.want("a.test/1", "200")
			c.want("a.test/2", "200")
			c.clock.Advance(hour)
		}, 23 * hour},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c := r.crawlerAs("Finder", r.start())
			test.cause(c)
			c.wantTurnIn("a.test/next", test.wait)
			testbed.Equal(t, "requests for the page", strings.Count(r.Paths(), "/next"), 1)
			testbed.Contains(t, r.history("a.test"), "Finder /next refused pace ×2")
		})
	}
}

func TestACrawlDelayBindsOnlyItsOwnBot(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "User-agent: Finder\nUser-agent: DoorstepBot\nCrawl-delay: 600")
	proxy := r.start()
	r.crawlerAs("Trainer", proxy).want("a.test/", "200")
	r.crawlerAs("Finder", proxy).wantTurnIn("a.test/", 10*time.Minute)
}

func TestABurstWaitsInTurnUntilTheNextIsTooLate(t *testing.T) {
	const delay, burst, inTime = 12 * time.Second, 8, 2
	r := newRig(t)
	r.crawl.MinDelay = policy.Duration(delay)
	c := r.crawlerAs("Finder", r.start())
	c.want("a.test/robots.txt", "200")
	answers := make(chan result, burst)
	for i := range burst {
		go func() { answers <- c.get(fmt.Sprint("a.test/", i)) }()
	}
	time.Sleep(time.Second) // for all to arrive, and to look ahead
	testbed.Equal(t, "requests that were sent away at once", len(answers), 0)
	r.clock.Advance(delay)
	testbed.Equal(t, "the first turn", (<-answers).outcome, "200")
	r.clock.Advance(delay)
	for range burst - 1 {
		got := <-answers
		seconds, _ := strconv.Atoi(got.header.Get("Retry-After"))
		// The store rounds a turn up to its millisecond, and Retry-After rounds that up to a second.
		if got.outcome != "200" && (got.outcome != "429 pace" || seconds < 11 || seconds > 13) {
			t.Errorf("got %s, and back in %d s; want the third turn", got.outcome, seconds)
		}
	}
	if log := r.Requests(); len(log) != 1+inTime || testbed.ShortestGap(log) < delay {
		t.Errorf("%d requests, at least %s apart", len(log), testbed.ShortestGap(log))
	}
}

func TestARequestBehindALongAnswerIsSentAwayInTheEnd(t *testing.T) {
	r := newRig(t)
	finish := make(chan struct{})
	r.Handle("a.test/long", func(http.ResponseWriter, *http.Request) { <-finish })
	r.Robots("a.test", "User-agent: *\nDisallow: /private")
	c := r.crawlerAs("Finder", r.start())
	long := c.later("a.test/long")
	testbed.Eventually(t, "the first request", func() bool { return len(r.Requests()) == 2 })
	c.want("a.test/private", "403 robots")
	c.want("a.test/robots.txt", "200")
	waiting := c.later("a.test/next")
	testbed.Eventually(t, "its refusal", func() bool { r.clock.Advance(time.Second); return len(waiting) > 0 })
	close(finish)
	<-long
	testbed.Equal(t, "answer", (<-waiting).outcome, "429 pace")
	testbed.Equal(t, "requests", r.Paths(), "/robots.txt /long")
}

func TestACrawlerThatHangsUpNeitherSkipsARestNorCausesOne(t *testing.T) {
	r := newRig(t)
	c := r.crawlerAs("Finder", r.start())
	hangUpOn := func(route string, answer http.HandlerFunc) {
		ctx, hangUp := context.WithCancel(t.Context())
		hasHungUp := make(chan struct{})
		r.Handle(route, func(w http.ResponseWriter, request *http.Request) {
			hangUp()
			<-hasHungUp
			answer(w, request)
		})
		c.send(c.request(ctx, http.MethodGet, route, nil))
		close(hasHungUp)
	}
	hangUpOn("a.test/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 8<<20)) })
	c.want("a.test/", "200")
	hangUpOn("a.test/busy", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1800")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	c.wantTurnIn("a.test/", 30*time.Minute)
}

func TestSitesOnOneAddressShareItsDelay(t *testing.T) {
	const delay, sites = 20 * time.Millisecond, 6
	r := newRig(t)
	r.crawl.AddressDelay = policy.Duration(delay)
	c := r.crawlerAs("Finder", r.start())
	var all sync.WaitGroup
	for i := range sites {
		all.Go(func() { c.want(fmt.Sprintf("s%d.test/", i), "200") })
	}
	all.Wait()
	if log := r.Requests(); len(log) != 2*sites || testbed.ShortestGap(log) < delay {
		t.Errorf("%d requests, at least %s apart", len(log), testbed.ShortestGap(log))
	}
}

func TestProxiesAndTheBuiltInCrawlerTakeTurns(t *testing.T) {
	for _, delay := range []time.Duration{0, 80 * time.Millisecond} {
		t.Run(delay.String(), func(t *testing.T) {
			r := newRig(t)
			r.crawl.MinDelay = policy.Duration(delay)
			r.Endless("a.test")
			r.Robots("a.test", "")
			ctx, stop := context.WithCancel(t.Context())
			var loops sync.WaitGroup
			for _, bot := range []string{"Finder", "Trainer"} {
				c := r.crawlerAs(bot, r.start())
				loops.Go(func() {
					for ctx.Err() == nil {
						c.want("a.test/", "200")
					}
				})
			}
			r.startBuiltInCrawler("a.test/")
			testbed.Eventually(t, "several turns for each", func() bool { return fewestTurns(r.Requests(), r.policy.BotNames()) >= 3 })
			stop()
			loops.Wait()
			testbed.Equal(t, "readings of robots.txt", strings.Count(r.Paths(), "/robots.txt"), 1)
			if gap := testbed.ShortestGap(r.Requests()); gap < delay {
				t.Errorf("two requests were %s apart", gap)
			}
		})
	}
}

// fewestTurns counts how often the least lucky bot took over from another.
func fewestTurns(log []testbed.Request, bots []string) int {
	fewest := len(log)
	for _, bot := range bots {
		turns, hasSite := 0, false
		for _, request := range log {
			isOwn := strings.HasPrefix(request.Header.Get("User-Agent"), bot)
			if isOwn && !hasSite {
				turns++
			}
			hasSite = isOwn
		}
		fewest = min(fewest, turns)
	}
	return fewest
}

func TestABusyBotLeavesTurnsToThoseWithALongerDelay(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "User-agent: Finder\nAllow: /\n\nUser-agent: *\nCrawl-delay: 0.4")
	r.Endless("a.test")
	finder, trainer := r.crawlerAs("Finder", r.start()), r.crawlerAs("Trainer", r.start())
	ctx, stop := context.WithCancel(t.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for ctx.Err() == nil {
			finder.want("a.test/", "200")
		}
	})
	testbed.Eventually(t, "a busy site", func() bool { return len(r.Requests()) > 10 })
	trainer.want("a.test/", "200")
	r.wantOwnersTokenFound()
	r.startBuiltInCrawler("a.test/start")
	testbed.Eventually(t, "the built-in crawler's turn", func() bool { return strings.Contains(r.Paths(), "/start") })
	stop()
	loop.Wait()
}

func TestACrawlerThatComesBackWhenToldGetsItsTurnBeforeTheBuiltInOne(t *testing.T) {
	r := newRig(t)
	r.policy.Bots = r.policy.Bots[:1] // or the files that Trainer needs would take the turn
	r.Robots("a.test", "User-agent: *\nCrawl-delay: 600")
	r.Endless("a.test")
	r.startBuiltInCrawler("a.test/")
	testbed.Eventually(t, "its first rest", func() bool {
		turn, err := r.store.Frontier.TurnAt(t.Context(), "a.test")
		return err == nil && turn.Requests == 1 && !turn.Leased
	})
	c := r.crawlerAs("Finder", r.start())
	seconds, _ := strconv.Atoi(c.want("a.test/proxied", "429 pace").header.Get("Retry-After"))
	r.clock.Advance(time.Duration(seconds) * time.Second)
	claims, _, err := r.store.Frontier.ClaimSites(t.Context(), 1, r.clock.Now())
	testbed.Must(t, err)
	testbed.Equal(t, "sites that a worker could take", len(claims), 0)
	c.want("a.test/proxied", "200")
}

func TestRetryAfterHoldsAlthoughItsPageIsCutOff(t *testing.T) {
	r := newRig(t)
	r.Reply("a.test/busy", http.StatusTooManyRequests, "the start", "Retry-After: 7200", "Content-Length: 1000")
	c := r.crawlerAs("Finder", r.start())
	c.want(r.URL("a.test/busy"), "502 unreachable")
	c.wantTurnIn("a.test/", 2*time.Hour)
}
