package crawl_test

import (
	"errors"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func canonical(href string) string { return `<link rel="canonical" href="` + href + `">` }

var reviewer = audit.By{Actor: "test"}

func (r *rig) takeDown(rule site.Rule) {
	r.Helper()
	id, _, err := testbed.OpenCase(r.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{rule}}, policy.Day)
	testbed.Must(r, err)
	testbed.Must(r, r.Store.Cases.Decide(r.Context(), id, cases.Decision{Approve: true}, reviewer))
}

var janesPage = site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/jane"}

func TestAPageThatNamesAnExcludedCanonicalIsNotKept(t *testing.T) {
	r := newRig(t)
	r.takeDown(janesPage)
	r.Page("a.test/", "home", "/print", "/jane?utm_source=home")
	r.Page("a.test/print", canonical("/jane")+"her")
	r.Page("b.test/copy", canonical(r.URL("a.test/jane"))+"her")
	r.Seed("a.test/", "b.test/copy")
	r.RunOnce()
	r.WantKept("a.test/")
	r.WantAsked("a.test", "/robots.txt / /print")
}

func TestADuplicateDoesNotComeBackWhenItsOriginalIsDeleted(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "home", "/jane", "/print")
	r.Page("a.test/jane", "her")
	r.Page("a.test/print", canonical("/jane")+"her, in print")
	r.Seed("a.test/")
	r.RunOnce()
	r.takeDown(janesPage)
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	r.RunAfter(200 * policy.Day)
	testbed.Equal(t, "requests for the duplicate", r.Asked("a.test", "/print"), 2)
	r.WantKept("a.test/")
}

func TestAStoredAliasGoesWithItsCanonical(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/print", canonical("/jane")+"her")
	r.Seed("a.test/print")
	r.RunOnce()
	r.WantKept("a.test/print")
	r.takeDown(janesPage)
	r.WantKept()
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	testbed.Equal(t, "stored pages", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM pages`), 0)
}

func TestPagesOfALiftedTakedownAreFetchedAgain(t *testing.T) {
	for _, wait := range []time.Duration{time.Hour, 20 * policy.Day} {
		t.Run(wait.String(), func(t *testing.T) {
			r, blog := newRig(t), site.Rule{Scope: site.ScopePrefix, Site: "a.test", Path: "/blog"}
			r.Page("a.test/", "home", "/blog/1", "/jane")
			r.Page("a.test/blog/1", "one")
			r.Page("a.test/jane", "her")
			r.Seed("a.test/")
			r.RunOnce()
			r.takeDown(blog)
			r.takeDown(janesPage)
			testbed.Must(t, testbed.Purge(t.Context(), r.Store))
			r.Clock.Advance(wait)
			testbed.Must(t, r.Store.Prune(t.Context(), policy.Day))
			for _, rule := range []site.Rule{blog, janesPage} {
				_, _, err := r.Store.Lift(t.Context(), exclusion.Lift{Rule: rule, Sources: exclusion.Sources}, reviewer)
				testbed.Must(t, err)
			}
			testbed.Must(t, r.Store.ReviewQueue(t.Context()))
			r.RunAfter(time.Minute)
			r.WantKept("a.test/", "a.test/blog/1", "a.test/jane")
		})
	}
}

func TestAHeldAliasIsNotOverwritten(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/print", canonical("/jane")+"evidence")
	r.Seed("a.test/print")
	r.RunOnce()
	id, _, err := testbed.OpenCase(t.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{janesPage}}, policy.Day)
	testbed.Must(t, err)
	testbed.Must(t, r.Store.Cases.Hold(t.Context(), id, 0, reviewer))
	r.Page("a.test/print", "rewritten")
	r.RunAfter(200 * policy.Day)
	testbed.Equal(t, "evidence", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM texts WHERE body LIKE '%evidence%'`), 1)

	testbed.Must(t, r.Store.Cases.EndHold(t.Context(), id, exclusion.EndByRestoring, reviewer))
	testbed.Must(t, r.Store.ReviewQueue(t.Context()))
	r.RunAfter(time.Minute)
	testbed.Equal(t, "the new text", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM texts WHERE body LIKE '%rewritten%'`), 1)
}

func TestACopyElsewhereIsDeletedNoSoonerThanItsCanonical(t *testing.T) {
	for name, exclude := range map[string]func(*rig) error{
		"takedown": func(r *rig) error {
			id, _, err := testbed.OpenCase(r.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{janesPage}}, policy.Day)
			return errors.Join(err, r.Store.Cases.Decide(r.Context(), id, cases.Decision{Approve: true, Undo: time.Hour}, reviewer))
		},
		"its owner": func(r *rig) error { return r.Store.ExcludeAsOwner(r.Context(), janesPage, false) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Page("b.test/copy", canonical(r.URL("a.test/jane"))+"her")
			r.Seed("b.test/copy")
			r.RunOnce()
			r.Clock.Advance(200 * policy.Day)
			testbed.Must(t, exclude(r))
			r.RunAfter(time.Minute)
			testbed.Equal(t, "requests", r.Asked("b.test", "/copy"), 2)
			r.WantKept("b.test/copy")
			r.RunAfter(200 * policy.Day)
			r.WantKept()
			testbed.Equal(t, "deletions on record", testbed.Count(t, r.StoreURL, `SELECT sum(pages) FROM deletions WHERE site = 'b.test'`), 1)
		})
	}
}

func TestACopyElsewhereOutlastsWhatHasNoProof(t *testing.T) {
	for _, source := range []exclusion.Source{exclusion.FromForm, exclusion.FromImport} {
		t.Run(string(source), func(t *testing.T) {
			r := newRig(t)
			r.Page("b.test/copy", canonical(r.URL("a.test/jane"))+"her")
			r.Seed("b.test/copy")
			r.RunOnce()
			_, err := r.Store.Exclusions.Exclude(t.Context(), []site.Rule{janesPage.Site.Rule()}, usage.Everything, source, reviewer)
			testbed.Must(t, err)
			r.RunAfter(200 * policy.Day)
			r.WantKept("b.test/copy")
		})
	}
}
