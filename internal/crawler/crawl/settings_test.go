package crawl_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// configure publishes a changed policy, and does the chore that follows.
func (r *rig) configure(change func(*policy.Policy)) {
	r.Helper()
	change(&r.Policy)
	r.NewCrawler()
	testbed.Must(r, errors.Join(r.Store.ReviewQueue(r.Context()), r.Store.ApplyPolicy(r.Context(), visit.JudgeOf)))
}

func (r *rig) count(table string) int {
	r.Helper()
	return testbed.Count(r, r.StoreURL, `SELECT count(*) FROM `+table)
}

func gainUse(p *policy.Policy)  { p.Bot.Uses = []usage.Use{usage.Search, usage.TrainAI} }
func gainName(p *policy.Policy) { p.Bot.FormerNames = []string{"OldBot"} }

func TestNoSettingDeletesAPage(t *testing.T) {
	for name, c := range map[string]struct {
		robots, tag string
		change      func(*policy.Policy)
	}{
		"a use that robots.txt refuses": {robots: "User-agent: *\nContent-Usage: train-ai=n", change: gainUse},
		"a use that a tag reserves":     {tag: crawltest.Meta("tdm-reservation", "1"), change: gainUse},
		"keep_noai":                     {tag: crawltest.Meta("robots", "noai"), change: func(p *policy.Policy) { p.Crawl.KeepNoAI = false }},
		"topics":                        {change: func(p *policy.Policy) { p.Crawl.Topics = []string{"bees"} }},
		"a name that is disallowed":     {robots: "User-agent: OldBot\nDisallow: /", change: gainName},
		"a name with noindex":           {tag: crawltest.Meta("OldBot", "noindex"), change: gainName},
		"a name with an expiry":         {tag: crawltest.Meta("OldBot", "unavailable_after: 2020-01-01"), change: gainName},
		"a name that is not let in": {
			robots: "User-agent: ExampleBot\nAllow: /\nUser-agent: *\nDisallow: /",
			change: func(p *policy.Policy) { p.Bot.Name = "NewBot" },
		},
	} {
		for _, keep := range []policy.Keep{policy.KeepText, policy.KeepVersions} {
			t.Run(name+", keeping "+string(keep), func(t *testing.T) {
				r := newRig(t)
				r.Crawl.KeepNoAI, r.Crawl.Keep = true, keep
				before := r.Policy
				r.Robots("a.test", c.robots)
				r.Page("a.test/jane", c.tag+"walrus")
				r.Seed("a.test/jane")
				r.RunOnce()
				r.configure(c.change)
				r.RunAfter(200 * day)
				r.RunAfter(200 * day)
				testbed.Equal(t, "stored, shown and found", []int{r.count("pages"), len(r.Pages()), len(r.search("walrus"))}, []int{1, 0, 0})
				r.wantVersions("")
				testbed.Equal(t, "counted as hidden", r.count("pages WHERE hidden_at IS NOT NULL"), 1)
				testbed.Equal(t, "left to be numbered for the feed", r.count("pages WHERE seq IS NULL"), 1)
				testbed.Exec(t, r.StoreURL, `UPDATE pages SET seq = 1`)
				r.configure(func(p *policy.Policy) { *p = before })
				r.WantKept("a.test/jane")
				testbed.Equal(t, "back in the feed", r.count("pages WHERE seq IS NULL AND hidden_at IS NULL"), 1)
			})
		}
	}
}

func TestASitesOwnWordStillDeletesAfterASettingHasChanged(t *testing.T) {
	for name, speak := range map[string]func(*rig){
		"robots.txt":       func(r *rig) { r.Robots("a.test", "User-agent: *\nDisallow: /") },
		"noindex":          func(r *rig) { r.Page("a.test/jane", crawltest.Meta("robots", "noindex")) },
		"a use that stays": func(r *rig) { r.Robots("a.test", "User-agent: *\nContent-Usage: search=n") },
		"a 404":            func(r *rig) { r.Reply("a.test/jane", 404, "") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Page("a.test/jane", "walrus")
			r.Seed("a.test/jane")
			r.RunOnce()
			speak(r)
			r.configure(gainUse)
			r.RunAfter(200 * day)
			testbed.Equal(t, "stored", r.count("pages"), 0)
		})
	}
}

func TestAnArchiveOutlastsItsSetting(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*rig)
		versions string
		isShown  bool
	}{
		"no change":     {func(*rig) {}, editions, true},
		"a new edition": {func(r *rig) { r.Page("a.test/jane", "fourthword") }, editions + " fourthword", true},
		"a 404":         {func(r *rig) { r.Reply("a.test/jane", 404, "") }, editions, false},
		"robots.txt":    {func(r *rig) { r.Robots("a.test", "User-agent: *\nDisallow: /") }, editions, false},
		"noindex":       {func(r *rig) { r.Page("a.test/jane", crawltest.Meta("robots", "noindex")) }, editions, false},
		"noarchive":     {func(r *rig) { r.Page("a.test/jane", crawltest.Meta("robots", "noarchive")+"latest") }, "latest", true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newArchive(t)
			r.configure(func(p *policy.Policy) { p.Crawl.Keep = policy.KeepText })
			c.change(r)
			r.RunAfter(31 * day)
			r.RunAfter(31 * day)
			r.wantVersions(c.versions)
			testbed.Equal(t, "in the plain export", len(r.Pages()) == 1, c.isShown)
		})
	}
}

func TestAFormerArchiveKeepsItsDuplicatesAndGrowsNoFurther(t *testing.T) {
	r := newRig(t)
	r.Crawl.Keep = policy.KeepVersions
	r.Page("a.test/jane", "first")
	r.Page("a.test/print", canonical("/jane")+"print")
	r.Seed("a.test/jane", "a.test/print")
	r.RunOnce()
	r.configure(func(p *policy.Policy) { p.Crawl.Keep = policy.KeepPages })
	for _, edition := range []string{"second", "third"} {
		r.Page("a.test/jane", edition)
		r.RunAfter(200 * day)
	}
	r.wantVersions("first third print")
}

func TestNoSettingDeletesAnArchivesVersions(t *testing.T) {
	for name, c := range map[string]struct {
		tag    string
		change func(*policy.Policy)
	}{
		"a use":                 {crawltest.Meta("tdm-reservation", "1"), gainUse},
		"a name with noarchive": {crawltest.Meta("OldBot", "noarchive"), gainName},
	} {
		t.Run(name, func(t *testing.T) {
			r := newArchive(t)
			before := r.Policy
			r.Page("a.test/jane", c.tag+"fourthword")
			r.RunAfter(31 * day)
			r.configure(c.change)
			r.RunAfter(31 * day)
			r.RunAfter(31 * day)
			_, shown := r.versions(pages.Selection{})
			testbed.Lacks(t, shown, "firstword")
			r.configure(func(p *policy.Policy) { *p = before })
			r.RunAfter(31 * day)
			_, shown = r.versions(pages.Selection{})
			testbed.Contains(t, shown, editions+" fourthword")
		})
	}
}

func TestAFullerCopyOutlastsASettingThatKeepsLess(t *testing.T) {
	r := newRig(t)
	r.Crawl.Keep = policy.KeepPages
	r.Page("a.test/same", "same")
	r.Page("a.test/changing", "old")
	r.Page("a.test/long", strings.Repeat("filler ", 1000)+"ending")
	r.Seed("a.test/same", "a.test/changing", "a.test/long")
	r.RunOnce()
	r.configure(func(p *policy.Policy) { p.Crawl.Keep, p.Crawl.MaxPageBytes = policy.KeepText, 2048 })
	r.Page("a.test/changing", "new")
	r.RunAfter(200 * day)
	r.RunAfter(200 * day)
	testbed.Contains(t, string(r.Pages()["a.test/same"].Response), "same")
	testbed.Equal(t, "earlier versions, and those with their response",
		[]int{r.count("versions"), r.count("versions WHERE raw IS NOT NULL AND (body = 'old' OR body LIKE '%ending')")}, []int{2, 2})
}

func TestNarrowerLimitsLeavePagesAsTheyAre(t *testing.T) {
	r := newRig(t)
	r.Crawl.Scope = policy.ScopeWeb
	r.Page("a.test/", "home", "/deep", "/moved", r.URL("b.test/"))
	r.Page("a.test/deep", "deep")
	r.Redirect("a.test/moved", "/target")
	r.Page("a.test/target", "target")
	r.Page("b.test/", "elsewhere")
	r.Seed("a.test/")
	r.RunOnce()
	r.RunAfter(day)
	r.configure(func(p *policy.Policy) {
		p.Crawl.Scope, p.Crawl.MaxDepth, p.Crawl.MaxURLsPerSite, p.Crawl.Search = policy.ScopeSeeds, 0, 1, false
	})
	r.RunAfter(200 * day)
	r.WantKept("a.test/", "a.test/deep", "a.test/target", "b.test/")
}

func TestStaffCanDeleteAllThatAnEarlierSettingKept(t *testing.T) {
	r := newArchive(t)
	r.Page("a.test/reserved", crawltest.Meta("tdm-reservation", "1"))
	r.Seed("a.test/reserved")
	r.RunOnce()
	r.configure(func(p *policy.Policy) { p.Crawl.Keep = policy.KeepText })
	r.configure(gainUse)
	for _, clearing := range []store.Clearing{r.Store.EarlierVersions(), r.Store.HiddenPages()} {
		keepsMore, err := r.Store.Pages.KeepsEarlierCopies(t.Context())
		testbed.Equal(t, "more is kept than the policy says", keepsMore, true)
		counted, countErr := clearing.Count(t.Context(), "")
		_, deleteErr := clearing.Delete(t.Context(), counted, reviewer)
		testbed.Must(t, errors.Join(err, countErr, deleteErr))
	}
	r.Page("a.test/jane", "fourthword")
	r.RunAfter(31 * day)
	r.wantVersions("fourthword")
	keepsMore, err := r.Store.Pages.KeepsEarlierCopies(t.Context())
	testbed.Must(t, err)
	testbed.Equal(t, "more is kept afterwards", keepsMore, false)
}
