package crawl

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func (r *rig) seedWithin(route, within string) {
	r.seedWith(store.Seed{URL: r.url(route), MaxDepth: policy.MaxDepth, Within: r.url(within)})
}

func (r *rig) removeSeed(route string, deletePages bool) store.Unseeding {
	r.Helper()
	result, err := r.store.RemoveSeeds(r.Context(), []site.URL{r.url(route)}, deletePages, staff)
	testbed.Must(r, err)
	return result
}

func TestLinksStayWithinASeedsSection(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "Sitemap: /map.txt")
	r.Reply("a.test/map.txt", 200, r.URL("a.test/docs/listed")+"\n"+r.URL("a.test/shop"))
	r.Redirect("a.test/start", "/hub")
	r.Page("a.test/hub", "hub", "/docs/a", "/docs-old", "/blog")
	r.Page("a.test/docs/a", "a", "b", "../blog", "away")
	r.Redirect("a.test/docs/away", "/blog")
	r.seedWithin("a.test/start", "a.test/docs/")
	r.run()
	testbed.Contains(t, r.Paths(), "/docs/listed", "/docs/b")
	testbed.Lacks(t, r.Paths(), "/blog", "/shop", "/docs-old")
}

func TestASeedsNewSectionHoldsForWhatIsQueued(t *testing.T) {
	r := newRig(t)
	r.crawl.DailyCap = 2
	r.Page("a.test/", "home", "/docs/a", "/blog/a")
	r.seed("a.test/")
	r.run()
	r.crawl.DailyCap = 0
	r.seedWithin("a.test/", "a.test/docs")
	r.run()
	r.wantAsked("a.test", "/robots.txt / /docs/a")
	r.seed("a.test/")
	r.run()
	r.wantAsked("a.test", "/robots.txt / /docs/a /blog/a")
}

func TestRemovingASeedStopsOnlyItsOwnCrawl(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/*", "a page")
	r.Page("a.test/old", "old", "/old/1", "/shared")
	r.Page("a.test/new", "new", "/new/1", "/shared")
	r.seed("a.test/old", "a.test/new")
	r.run()
	result := r.removeSeed("a.test/old", false)
	testbed.Equal(t, "removed, set aside and staying", fmt.Sprint(result.Removed, result.SetAside, result.Pages), "1 3 3")
	r.runAfter(31 * day)
	testbed.Equal(t, "requests", fmt.Sprint(r.asked("a.test", "/old"), r.asked("a.test", "/old/1"), r.asked("a.test", "/shared"), r.asked("a.test", "/new/1")), "1 1 2 2")
	testbed.Equal(t, "exclusions", testbed.Count(t, r.storeURL, `SELECT count(*) FROM changes`), 0)
	testbed.Equal(t, "removed again", len(r.removeSeed("a.test/old", false).Unknown), 1)
	r.seed("a.test/old")
	r.run()
	testbed.Equal(t, "requests once it is back", r.asked("a.test", "/old/1"), 2)
	testbed.Equal(t, "deleted", r.removeSeed("a.test/old", true).Deleted, 2)
	r.wantKept("a.test/new", "a.test/new/1", "a.test/shared")
}

func TestASeedThatIsRemovedInMidCrawlLeadsNoFurther(t *testing.T) {
	r := newRig(t)
	r.crawl.Scope = policy.ScopeWeb
	r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
		r.removeSeed("a.test/", false)
		fmt.Fprint(w, testbed.HTML("home", "/next", r.URL("b.test/")))
	})
	r.seed("a.test/")
	r.run()
	r.runAfter(31 * day)
	testbed.Equal(t, "requests", r.Paths(), "/robots.txt /")
}

func TestPromiseRecrawl(t *testing.T) {
	r := newRig(t)
	r.crawl.MinDelay = policy.Duration(time.Minute)
	r.Page("a.test/", "home", "/a")
	r.Page("a.test/a", "before")
	r.seed("a.test/")
	r.run()
	again, err := r.store.AddSeeds(t.Context(), []store.Seed{{URL: r.url("a.test/a")}}, nil)
	testbed.Must(t, err)
	testbed.Equal(t, "a fetched page as a seed", fmt.Sprint(again.Added, again.Present, again.Fetched[0].DueAt.After(r.clock.Now().Add(29*day))), "0 1 true")

	r.Page("a.test/a", "after")
	_, err = r.store.Recrawl(t.Context(), r.url("a.test/a"), staff)
	testbed.Must(t, err)
	r.run()
	testbed.Equal(t, "the text", r.pages()["a.test/a"].Text, "after")
	due, err := r.store.RecrawlSite(t.Context(), "a.test", staff)
	testbed.Must(t, err)
	testbed.Equal(t, "due", due, 2)
	r.start()
	testbed.Eventually(t, "both pages", func() bool {
		if testbed.Count(t, r.storeURL, `SELECT count(*) FROM sites WHERE lease IS NULL`) == 1 {
			r.clock.Advance(5 * time.Second)
		}
		return len(r.Requests()) == 6
	})
	r.wantGap(time.Minute, 6)

	r.optOut("b.test")
	for route, want := range map[string]error{"a.test/never": store.ErrNotFound, "b.test/": store.ErrExcluded} {
		_, err := r.store.Recrawl(t.Context(), r.url(route), staff)
		testbed.Equal(t, route, errors.Is(err, want), true)
	}
}

func TestASeedsRedirectIsFollowedToAURLThatWasOutOfReach(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "home", "/hub")
	r.Page("a.test/hub", "hub")
	r.seed("a.test/")
	r.run()
	r.removeSeed("a.test/", false)
	r.Redirect("a.test/start", "/hub")
	r.Page("a.test/hub", "hub", "/docs/a")
	r.seedWithin("a.test/start", "a.test/docs")
	r.run()
	testbed.Equal(t, "requests", r.asked("a.test", "/docs/a"), 1)
}
