package store_test

import (
	"errors"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

func (r *rig) counted(clearing store.Clearing, name site.Site) corpus.Surplus {
	r.Helper()
	counted, err := clearing.Count(r.Context(), name)
	testbed.Must(r, err)
	return counted
}

func (r *rig) clear(clearing store.Clearing, counted corpus.Surplus) corpus.SiteSurplus {
	r.Helper()
	deleted, err := clearing.Delete(r.Context(), counted, staff)
	testbed.Must(r, err)
	return deleted
}

func (r *rig) rows(table string) int {
	r.Helper()
	return testbed.Count(r, r.address, `SELECT count(*) FROM `+table)
}

// giveEachPageAVersion is what an archive would have left.
func (r *rig) giveEachPageAVersion() {
	r.Helper()
	testbed.Exec(r, r.address, `INSERT INTO versions (page_id, site, captured_at, fetched_at, title, description, language, author,
			usage, no_snippet, max_snippet, truncated, text_digest, snippet_text, body)
		SELECT id, site, 1, 1, '', '', '', '', '', FALSE, 0, FALSE, 'digest', '', 'bygone' FROM pages`)
}

func TestDeletingHiddenPagesSparesWhatIsNotStaffsToDelete(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{
		"a.test/1": "walrusword", "a.test/held": "held", "a.test/undoable": "undoable", "listed.test/": "listed", "shown.test/": "shown",
	})
	r.giveEachPageAVersion()
	r.approve(true, site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/held"})
	undoable := site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/undoable"}
	id, _, err := testbed.OpenCase(t.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{undoable}}, policy.Day)
	testbed.Must(t, errors.Join(err, r.Cases.Decide(t.Context(), id, cases.Decision{Approve: true, Undo: 99 * policy.Day}, staff)))
	r.clock.Advance(policy.Day)
	since, err := testbed.OptOut(t.Context(), r.Store, []site.Site{"a.test"})
	testbed.Must(t, err)
	_, err = r.Exclusions.Import(t.Context(), []exclusion.Exclusion{{Rule: site.Site("listed.test").Rule(), Source: exclusion.FromCase}}, staff, nil)
	testbed.Must(t, err)
	r.clock.Advance(30 * policy.Day)

	testbed.Equal(t, "hidden since", r.counted(r.HiddenPages(), "a.test").Total().Since.UnixMilli(), since[0].UnixMilli())
	counted := r.counted(r.HiddenPages(), "")
	testbed.Equal(t, "counted, and still stored", []int{counted.Total().Pages, r.rows("pages")}, []int{2, 5})
	testbed.Equal(t, "deleted", r.clear(r.HiddenPages(), counted).Pages, 2)
	testbed.Equal(t, "pages and versions left", []int{r.rows("pages"), r.rows("versions")}, []int{3, 3})
	testbed.Equal(t, "in the audit log", r.rows("audit WHERE action = 'delete_hidden'"), 2)
	if !testbed.OnPostgres() {
		testbed.Lacks(t, testbed.StoreFiles(t, r.address), "walrusword")
	}
}

func TestPagesThatReturnAfterTheCountAreNotDeleted(t *testing.T) {
	r := newRigWithPage(t)
	r.giveEachPageAVersion()
	r.exclude(exclusion.FromForm, siteA)
	counted := r.counted(r.HiddenPages(), "")
	r.liftAll(siteA)
	testbed.Equal(t, "deleted", r.clear(r.HiddenPages(), counted).Pages, 0)
	testbed.Equal(t, "hits, versions and hidden pages", []int{r.hits("walrus"), r.rows("versions"), len(r.counted(r.HiddenPages(), ""))}, []int{1, 1, 0})
}

func TestDeletingVersionsLeavesWhatThePolicyKeeps(t *testing.T) {
	for keep, want := range map[policy.Keep]corpus.SiteSurplus{
		policy.KeepVersions: {Versions: 2},
		policy.KeepPages:    {Versions: 2, Pages: 1},
		policy.KeepText:     {Versions: 2, Pages: 1, Responses: 1},
	} {
		t.Run(string(keep), func(t *testing.T) {
			r := newRig(t)
			testbed.StorePages(t, r.Store, "", map[string]string{"a.test/here": "here", "a.test/gone": "gone", "held.test/": "held"})
			r.giveEachPageAVersion()
			testbed.Exec(t, r.address, `INSERT INTO responses SELECT id, FALSE, 'raw' FROM pages; UPDATE pages SET gone_at = 1 WHERE url LIKE '%gone'`)
			testbed.Must(t, r.Exclusions.HoldSite(t.Context(), "held.test", staff))
			r.configure(func(p *policy.Policy) { p.Crawl.Keep = keep })
			keepsMore, err := r.Pages.KeepsEarlierCopies(t.Context())
			testbed.Must(t, err)
			testbed.Equal(t, "more is kept than the policy says", keepsMore, keep != policy.KeepVersions)

			counted := r.counted(r.EarlierVersions(), "")
			testbed.Equal(t, "counted", counted.Total(), want)
			testbed.Equal(t, "deleted", r.clear(r.EarlierVersions(), counted), want)
			testbed.Equal(t, "versions, pages and responses left",
				[]int{r.rows("versions"), r.rows("pages"), r.rows("responses")}, []int{1, 3 - want.Pages, 3 - want.Pages - want.Responses})
		})
	}
}
