package owner

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func (r rig) settings() policy.OwnerSettings {
	report, err := r.Store.Reports.Site(r.Context(), "a.test")
	testbed.Must(r, err)
	return report.Owner
}

func TestWhatWouldDoNothingIsNotSaved(t *testing.T) {
	r := newRig(t, nil)
	link := r.ProveInDNS("a.test")
	exclude := func(path string) url.Values { return url.Values{"action": {"exclude"}, "path": {path}} }
	pause := func(days int) url.Values {
		return url.Values{"action": {"pace"}, "pause": {r.Clock.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)}}
	}
	for refusal, forms := range map[string][]url.Values{
		"would match nothing":    {exclude("/*.pdf"), exclude("/?s="), exclude("/#/anna"), exclude("/blog*"), exclude("/page$"), exclude("https://a.test/#/anna")},
		"Enter one path":         {exclude("/a /b"), exclude("/a,/b"), exclude("/?"), exclude("/blog/..")},
		"but not both":           {{"action": {"exclude"}, "path": {"/blog"}, "subdomains": {"1"}}},
		"has already begun":      {pause(-1), pause(0)},
		"differs from the start": {{"action": {"pace"}, "quiet_from": {"8"}, "quiet_to": {"8"}}},
		"Choose one":             {{"action": {"pace"}, "zone": {"Local"}}, {"action": {"pace"}, "zone": {"Nowhere/Land"}}},
	} {
		for _, form := range forms {
			r.WantText(r.Post(link, form), 422, refusal)
		}
	}
	r.WantStopped("")
	testbed.Equal(t, "settings", r.settings(), policy.OwnerSettings{})
	r.WantText(r.Follow(r.Post(link, url.Values{"action": {"pace"}, "delay": {"2"}, "cap": {"900"}})), 200, "already waits 5 seconds", "is already 200")
}

func TestAStaleTabCancelsNothing(t *testing.T) {
	r := newRig(t, nil)
	link := r.ProveInDNS("a.test")
	stale := r.Get(link)
	until := r.Clock.Now().UTC().AddDate(0, 1, 0).Truncate(policy.Day)
	paused := r.Post(link, url.Values{"action": {"pace"}, "pause": {until.Format(time.DateOnly)}})
	r.WantText(r.Follow(paused), 200, "Saved.")
	for range 2 { // a double tap
		r.Want(r.Press(stale.Within("pace"), "Save", url.Values{"delay": {"60"}}), 303)
	}
	testbed.Equal(t, "settings", r.settings(), policy.OwnerSettings{Limits: policy.Limits{Delay: time.Minute}, PausedUntil: until})
	testbed.Lacks(t, r.Follow(paused).Text(), "Saved.")

	refused := r.Press(stale.Within("pace"), "Save", url.Values{"cap": {"50"}})
	r.WantText(refused, 409, "changed elsewhere")
	r.Want(r.Press(stale.Within("pausing"), "Save", url.Values{"pause": {until.AddDate(0, 0, -9).Format(time.DateOnly)}}), 409)
	testbed.Equal(t, "settings", r.settings(), policy.OwnerSettings{Limits: policy.Limits{Delay: time.Minute}, PausedUntil: until})
	r.Want(r.Press(refused.Within("pace"), "Save", nil), 303)
	testbed.Equal(t, "limits", r.settings().Limits, policy.Limits{Delay: time.Minute, DailyCap: 50})
	r.WantText(r.Press(r.Get(link).Within("pace"), "Save", url.Values{"cap": {"0"}}), 422, "To get no requests at all")
}

func TestQuietHoursFollowTheOwnersClock(t *testing.T) {
	r := newCrawledRig(t, nil)
	// Clocks in Berlin go forward in this night, so 23:00 to 07:00 is 22:00 to 05:00 UTC.
	r.Clock.Advance(time.Until(time.Date(2040, 3, 24, 22, 10, 0, 0, time.UTC)))
	saved := r.Post(r.ProveInDNS("a.test"), url.Values{"action": {"pace"}, "quiet_from": {"23"}, "quiet_to": {"7"}, "zone": {"Europe/Berlin"}})
	r.Seed("a.test/")
	r.WantText(r.Follow(saved), 200, "23:00–07:00, Europe/Berlin", "25 March 2040, 05:00 UTC")
	for _, wait := range []time.Duration{0, 6*time.Hour + 45*time.Minute} {
		r.Clock.Advance(wait)
		r.Crawl()
	}
	testbed.Equal(t, "requests at night", r.Web.Paths("a.test"), "")
	r.Clock.Advance(10 * time.Minute)
	r.Crawl()
	testbed.Equal(t, "requests in the morning", r.Web.Paths("a.test"), "/robots.txt /")
}

func TestDeletingAsksFirstAndReportsACount(t *testing.T) {
	r := newRig(t, nil)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/old/1": "one", "a.test/old/2": "two", "a.test/new": "three"})
	link := r.ProveInDNS("a.test")
	warning := r.Post(link, url.Values{"action": {"exclude"}, "path": {"/old"}, "delete": {"1"}})
	r.WantText(warning, 422, "Stored pages that will be deleted: 2")
	r.WantStopped("")
	done := r.Press(warning, "Exclude and delete", nil)
	r.WantText(r.Follow(done), 200, "hidden and being deleted: 2")
	r.Want(r.Get(strings.Split(done.Header.Get("Location"), "#")[0], wantJSON), 200, `"pages_deleted":0,"deleting":true`)
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	r.WantText(r.Follow(done), 200, "Stored pages deleted: 2")
	r.Press(r.Get(link), "Lift", nil)
	testbed.Lacks(t, r.Follow(done).Text(), "a.test/old is excluded.")
	r.WantText(r.Follow(r.Post(link, url.Values{"action": {"exclude"}, "path": {"/new"}})), 200, "hidden, and will be deleted on")
}

func TestWithoutAGraceEveryExclusionAsksFirst(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Crawl.RemovalGrace = 0 })
	r.WantText(r.Post(r.ProveInDNS("a.test"), url.Values{"action": {"exclude"}, "path": {"/old"}}), 422, "Delete the stored copies?")
}

func TestLiftingQueuesThePagesAgain(t *testing.T) {
	for _, path := range []string{"/old", "/"} {
		t.Run(path, func(t *testing.T) {
			r := newCrawledRig(t, nil)
			r.Web.Page("a.test/", "home", "/old/1")
			r.Web.Page("a.test/old/1", "one")
			r.Seed("a.test/")
			r.Crawl()
			link := r.ProveInDNS("a.test")
			r.Want(r.Post(link, url.Values{"action": {"exclude"}, "path": {path}, "delete": {"1"}, "confirm": {"1"}}), 303)
			r.Crawl()
			testbed.Equal(t, "copies", r.Count("pages WHERE url LIKE '%/old/1'"), 0)
			r.Want(r.Press(r.Get(link), "Lift", nil), 303)
			r.Crawl()
			testbed.Equal(t, "requests for the page, and pages", []int{r.timesAsked("a.test", "/old/1"), r.Count("pages")}, []int{2, 2})
		})
	}
}

func TestLiftingQueuesLinksThatWereFoundMeanwhile(t *testing.T) {
	r := newCrawledRig(t, nil)
	link := r.ProveInDNS("a.test")
	r.Post(link, url.Values{"action": {"exclude"}, "path": {"/old"}})
	r.Web.Page("a.test/", "home", "/old/1")
	r.Seed("a.test/")
	r.Crawl()
	testbed.Equal(t, "requests", r.Web.Paths("a.test"), "/robots.txt /")
	r.Press(r.Get(link), "Lift", nil)
	r.Crawl()
	testbed.Equal(t, "requests", r.Web.Paths("a.test"), "/robots.txt / /old/1")
}
