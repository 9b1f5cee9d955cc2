package crawl_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// newArchive has read three editions of a.test/jane, the second of them twice, a month apart.
func newArchive(t *testing.T) *rig {
	r := newRig(t)
	r.Crawl.Keep, r.Crawl.OnOptOut = policy.KeepVersions, policy.KeepOnOptOut
	r.Crawl.MinRevisit, r.Crawl.MaxRevisit = r.Crawl.Revisit, r.Crawl.Revisit
	r.Seed("a.test/jane")
	for _, edition := range []string{"firstword", "secondword", "secondword", "thirdword"} {
		r.Page("a.test/jane", edition)
		r.RunAfter(31 * day)
	}
	return r
}

func (r *rig) versions(wanted pages.Selection) (all []corpus.Page, texts string) {
	r.Helper()
	wanted.AllVersions = true
	for page, err := range r.Store.Pages.Select(r.Context(), wanted) {
		testbed.Must(r, err)
		all, texts = append(all, page), strings.TrimSpace(texts+" "+page.Text)
	}
	return all, texts
}

func (r *rig) wantVersions(want string) {
	r.Helper()
	_, texts := r.versions(pages.Selection{})
	testbed.Equal(r, "versions", texts, want)
}

const editions = "firstword secondword thirdword"

func TestEachDistinctResponseStaysWithItsTime(t *testing.T) {
	r := newArchive(t)
	all, _ := r.versions(pages.Selection{})
	var seen []string
	for _, page := range all {
		testbed.Equal(t, "the response", string(page.Payload()), testbed.HTML(page.Text))
		seen = append(seen, fmt.Sprint(page.Text, " ", int(page.CapturedAt.Sub(all[0].CapturedAt)/day), "-", int(page.FetchedAt.Sub(all[0].CapturedAt)/day)))
	}
	testbed.Equal(t, "days", seen, []string{"firstword 0-0", "secondword 31-62", "thirdword 93-93"})
	_, texts := r.versions(pages.Selection{Site: "a.test", Since: all[0].CapturedAt.Add(time.Hour)})
	testbed.Equal(t, "since the first", texts, "secondword thirdword")
	testbed.Equal(t, "hits", len(r.search("firstword"))+len(r.search("thirdword")), 1)
}

func TestWhatAnArchiveOutlasts(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*rig)
		versions string
		isShown  bool
	}{
		"a 404":      {func(r *rig) { r.Reply("a.test/jane", 404, "") }, editions, true},
		"a redirect": {func(r *rig) { r.Redirect("a.test/jane", "/missing") }, editions, true},
		"an opt-out": {func(r *rig) { r.OptOut("a.test") }, editions, true},
		"robots.txt": {func(r *rig) { r.Robots("a.test", "User-agent: *\nDisallow: /") }, editions, false},
		"noindex":    {func(r *rig) { r.Page("a.test/jane", crawltest.Meta("robots", "noindex")+"removed") }, editions, false},
		"noarchive":  {func(r *rig) { r.Page("a.test/jane", crawltest.Meta("robots", "noarchive")+"latest") }, "latest", true},
		"its expiry": {func(r *rig) { r.Page("a.test/jane", crawltest.Meta("robots", "unavailable_after: 2020-01-01")) }, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newArchive(t)
			c.change(r)
			r.RunAfter(31 * day)
			r.Store = testbed.OpenStore(t, r.StoreURL, r.Clock.Now)
			r.wantVersions(c.versions)
			testbed.Equal(t, "in the plain export", len(r.Pages()) == 1, c.isShown)
		})
	}
}

func TestAPageThatComesBackIsNoLongerGone(t *testing.T) {
	r := newArchive(t)
	r.Reply("a.test/jane", http.StatusGone, "")
	r.RunAfter(31 * day)
	testbed.Equal(t, "gone", r.Pages()["a.test/jane"].GoneAt.IsZero(), false)
	r.Page("a.test/jane", "firstword")
	r.RunAfter(31 * day)
	testbed.Equal(t, "gone", r.Pages()["a.test/jane"].GoneAt, time.Time{})
	r.wantVersions(editions + " firstword")
}

func TestRemovingAPageLeavesNoTraceOfAnyVersion(t *testing.T) {
	for name, remove := range map[string]func(*rig){
		"a takedown": func(r *rig) { r.takeDown(janesPage) },
		"its owner":  func(r *rig) { testbed.Must(r, r.Store.ExcludeAsOwner(r.Context(), site.Site("a.test").Rule(), true)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newArchive(t)
			r.Reply("a.test/jane", 404, "")
			r.RunAfter(31 * day)
			remove(r)
			r.wantVersions("")
			testbed.Must(t, testbed.Purge(t.Context(), r.Store))
			testbed.Equal(t, "rows", testbed.Count(t, r.StoreURL, `SELECT (SELECT count(*) FROM versions) + (SELECT count(*) FROM responses)`), 0)
			if !testbed.OnPostgres() {
				testbed.Lacks(t, testbed.StoreFiles(t, r.StoreURL), strings.Fields(editions)...)
			}
		})
	}
}

// newRenamedPage has a page that names /john as canonical, and whose earlier version names /jane.
func newRenamedPage(t *testing.T) *rig {
	r := newRig(t)
	r.Crawl.Keep = policy.KeepVersions
	r.Page("a.test/today", canonical("/jane")+"her")
	r.Seed("a.test/today")
	r.RunOnce()
	r.Page("a.test/today", canonical("/john")+"him")
	r.RunAfter(31 * day)
	return r
}

func TestATakedownReachesAVersionByItsCanonicalURL(t *testing.T) {
	r := newRenamedPage(t)
	r.takeDown(janesPage)
	r.wantVersions("him")
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	testbed.Equal(t, "versions", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM versions`), 0)
}

func TestAHoldKeepsAVersionByItsCanonicalURLUntilItEnds(t *testing.T) {
	for name, paths := range map[string]struct{ held, takenDown string }{"the version": {"/jane", "/today"}, "the page": {"/john", "/jane"}} {
		t.Run(name, func(t *testing.T) {
			r := newRenamedPage(t)
			held := site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: paths.held}
			id, _, err := testbed.OpenCase(t.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{held}}, day)
			testbed.Must(t, err)
			testbed.Must(t, r.Store.Cases.Decide(t.Context(), id, cases.Decision{Approve: true, Hold: true}, reviewer))
			r.takeDown(site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: paths.takenDown})
			testbed.Must(t, testbed.Purge(t.Context(), r.Store))
			testbed.Equal(t, "versions", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM versions`), 1)
			testbed.Must(t, r.Store.Cases.EndHold(t.Context(), id, exclusion.EndByRestoring, reviewer))
			testbed.Must(t, testbed.Purge(t.Context(), r.Store))
			testbed.Equal(t, "versions afterwards", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM versions`), 0)
		})
	}
}

func TestAPageThatOnceSaidTheSameIsOfferedAsACopy(t *testing.T) {
	r := newRig(t)
	r.Crawl.Keep = policy.KeepVersions
	r.Page("a.test/*", "her")
	r.Seed("a.test/jane", "a.test/twin")
	r.RunOnce()
	r.Page("a.test/twin", "something else")
	r.RunAfter(31 * day)
	var takedown cases.Case
	takedown.Targets = []site.Rule{janesPage}
	copies, err := r.Store.Pages.CopiesOf(t.Context(), &takedown)
	testbed.Must(t, err)
	testbed.Equal(t, "copies", fmt.Sprint(len(copies.Found), copies.Found[0].Path, copies.Found[0].Ticked), "1/twinfalse")
}

func TestLiftingAnOptOutBringsEverythingBack(t *testing.T) {
	r := newArchive(t)
	r.Crawl.OnOptOut = policy.RemoveOnOptOut
	r.NewCrawler()
	r.OptOut("a.test")
	r.RunAfter(400 * day)
	r.wantVersions("")
	testbed.Exec(t, r.StoreURL, `UPDATE pages SET seq = 1`)
	_, _, err := r.Store.Lift(t.Context(), exclusion.Lift{Rule: janesPage.Site.Rule(), Sources: exclusion.Sources}, reviewer)
	testbed.Must(t, errors.Join(err, r.Store.ReviewQueue(t.Context())))
	r.wantVersions(editions)
	testbed.Equal(t, "hits, and entries for the page feed", []int{len(r.search("thirdword")), r.count("pages WHERE seq IS NULL")}, []int{1, 1})
	r.Page("a.test/jane", "fourthword")
	r.RunAfter(day)
	r.wantVersions(editions + " fourthword")
}
