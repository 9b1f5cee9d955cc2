package store_test

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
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
