package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func (r *rig) approve(hold bool, targets ...site.Rule) *store.Case {
	r.Helper()
	id, _, err := r.OpenCase(r.Context(), store.Request{Kind: store.Takedown, Targets: targets, Details: "why"}, policy.Day)
	testbed.Must(r, err)
	testbed.Must(r, r.Decide(r.Context(), id, store.Decision{Approve: true, Hold: hold}, staff))
	return r.purged(id)
}

func (r *rig) purged(id int64) *store.Case {
	r.Helper()
	testbed.Must(r, r.Purge(r.Context()))
	k, err := r.Case(r.Context(), id)
	testbed.Must(r, err)
	return k
}

func (r *rig) hits(query string) int {
	r.Helper()
	testbed.Must(r, r.IndexTexts(r.Context()))
	hits, err := r.Search(r.Context(), query, "", 1000)
	testbed.Must(r, err)
	return len(hits)
}

func TestLegalHoldHidesButOutlastsEveryDeletion(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/held": "evidence", "a.test/other": "other"})
	held := r.approve(true, site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/held"})
	testbed.Equal(t, "hits", r.hits("evidence"), 0)
	testbed.Equal(t, "deleted by a wider takedown", r.approve(false, site.Site("a.test").Rule()).Deleted, 1)
	r.exclude(store.FromForm, site.Site("a.test").Rule())
	r.clock.Advance(400 * policy.Day)
	testbed.Must(t, r.EraseCaseTexts(t.Context(), policy.Day))
	testbed.Equal(t, "messages under the hold", len(r.purged(held.ID).Messages), 1)
	testbed.Equal(t, "pages under the hold", testbed.Count(t, r.address, `SELECT count(*) FROM pages`), 1)
	testbed.Must(t, r.ReleaseHold(t.Context(), held.ID, staff))
	testbed.Equal(t, "deleted on release", r.purged(held.ID).Deleted, 1)
}

func TestLiftingWithinTheGraceRestoresThePages(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/": "walrus"})
	r.exclude(store.FromForm, site.Site("a.test").Rule())
	r.clock.Advance(6 * policy.Day)
	testbed.Must(t, r.Purge(t.Context()))
	_, _, err := r.Lift(t.Context(), site.Site("a.test").Rule(), store.Sources, staff)
	testbed.Must(t, err)
	r.clock.Advance(6 * policy.Day)
	testbed.Must(t, r.Purge(t.Context()))
	testbed.Equal(t, "hits", r.hits("walrus"), 1)
}

func TestASharedTextOutlivesOnePageButNotItsTitle(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/named": "same words", "b.test/other": "same words"})
	testbed.Equal(t, "hits", r.hits("named"), 1)
	r.approve(false, site.Site("a.test").Rule())
	testbed.Equal(t, "hits", []int{r.hits("same"), r.hits("named"), r.hits("other")}, []int{1, 0, 1})
}

// Pages of many sizes, deleted in rounds, make SQLite split, merge and reuse its own pages.
func TestDeletedTextLeavesNoTraceInTheFiles(t *testing.T) {
	if testbed.OnPostgres() {
		t.Skip("PostgreSQL keeps deleted rows until it vacuums")
	}
	r, random := newRig(t), rand.New(rand.NewPCG(5, 6))
	marker := func(round int) string { return fmt.Sprintf("%cmarkedword", 'q'+round) }
	texts := map[string]string{}
	for i := range 600 {
		round := random.IntN(5)
		texts[fmt.Sprintf("a%03d.s%d.test/", i, round)] = fmt.Sprint(i, strings.Repeat(fmt.Sprintf(" %s filler%d", marker(round), random.IntN(99)), 1+random.IntN(1<<random.IntN(9))))
	}
	testbed.StorePages(t, r.Store, "", texts)
	for round := range 5 {
		found := r.hits(marker(round))
		k := r.approve(false, site.Rule{Scope: site.ScopeDomain, Site: site.Site(fmt.Sprintf("s%d.test", round))})
		testbed.Equal(t, "deleted", k.Deleted, found)
		names, _ := filepath.Glob(r.address + "*")
		for _, name := range names {
			content, err := os.ReadFile(name)
			testbed.Must(t, err)
			testbed.Lacks(t, string(content), marker(round))
		}
		testbed.Must(t, r.Examine(t.Context()))
	}
}
