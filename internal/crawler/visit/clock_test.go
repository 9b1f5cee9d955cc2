package visit_test

import (
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAWaitFromAClockThatWasAheadLastsAsLongAsWasAsked(t *testing.T) {
	const year = 365 * day
	for name, test := range map[string]struct {
		prepare     func(*rig)
		ahead, wait time.Duration
	}{
		"Retry-After":       {func(r *rig) { r.Reply("a.test/1", 429, "", "Retry-After: 864000") }, year, 10 * day},
		"less than it":      {func(r *rig) { r.Reply("a.test/1", 429, "", "Retry-After: 864000") }, 3 * day, 10 * day},
		"robots.txt's":      {func(r *rig) { r.Reply("a.test/robots.txt", 503, "", "Retry-After: 7200") }, year, 2 * time.Hour},
		"Crawl-delay":       {func(r *rig) { r.Robots("a.test", "User-agent: *\nCrawl-delay: 34560000") }, year, 400 * day},
		"the daily cap":     {func(r *rig) { r.Crawl.DailyCap = 2 }, year, day},
		"the next revisits": {func(r *rig) { r.Crawl.Revisit = policy.Duration(5 * day) }, year, 5 * day},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Reply("a.test/1", 200, testbed.HTML("one"))
			r.Reply("a.test/2", 200, testbed.HTML("two"))
			test.prepare(r)
			r.Clock.Advance(test.ahead)
			r.Seed("a.test/1", "a.test/2")
			r.RunOnce()
			asked := len(r.Requests())
			r.RunAfter(-test.ahead)
			r.RunAfter(test.wait - time.Minute)
			testbed.Equal(t, "requests before the wait is over", len(r.Requests()), asked)
			r.RunAfter(2 * time.Minute)
			testbed.Equal(t, "asked again afterwards", len(r.Requests()) > asked, true)
		})
	}
}

func TestWorkFromAClockThatWasAheadIsTakenUp(t *testing.T) {
	r := newRig(t)
	r.Crawl.AddressDelay = policy.Duration(time.Millisecond)
	r.Clock.Advance(365 * day)
	r.Seed("a.test/")
	r.RunOnce()
	r.Seed("abandoned.test/")
	_, _, err := r.Store.Frontier.ClaimSites(t.Context(), 1, r.Clock.Now())
	testbed.Must(t, err)
	r.Seed("a.test/later", "untouched.test/")
	r.Clock.Advance(-365 * day)
	testbed.Must(t, r.Store.FollowClock(t.Context()))
	r.RunAfter(time.Minute)
	testbed.Equal(t, "requests", []int{r.Asked("a.test", "/later"), r.Asked("abandoned.test", "/"), r.Asked("untouched.test", "/")}, []int{1, 1, 1})
}
