package store_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/policies"
)

var staff = audit.By{Actor: "test"}

type rig struct {
	*testing.T
	*store.Store
	address string
	clock   *testbed.Clock
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return rigAt(t, testbed.MigratedStoreURL(t))
}

func rigAt(t *testing.T, address string) *rig {
	t.Helper()
	r := &rig{T: t, address: address, clock: &testbed.Clock{}}
	r.Store = testbed.OpenStore(t, r.address, r.clock.Now)
	testbed.Must(t, r.Publish(t.Context(), policy.Default(), policies.ByCrawl))
	return r
}

func parseURL(t testing.TB, raw string) site.URL {
	t.Helper()
	u, err := site.ParseTyped(raw)
	testbed.Must(t, err)
	return u
}

func (r *rig) excluded(raw string) bool {
	r.Helper()
	excluded, err := r.Exclusions.Excluded(r.Context(), parseURL(r, raw))
	testbed.Must(r, err)
	return excluded
}

func (r *rig) exclude(source exclusion.Source, rules ...site.Rule) {
	r.Helper()
	_, err := r.Exclusions.Exclude(r.Context(), rules, usage.Everything, source, staff)
	testbed.Must(r, err)
}

func TestARuleHoldsUntilItsLastSourceIsLifted(t *testing.T) {
	r := newRig(t)
	rule := site.Site("a.test").Rule()
	r.exclude(exclusion.FromForm, rule, rule)
	r.exclude(exclusion.FromCase, rule)
	for _, source := range []exclusion.Source{exclusion.FromForm, exclusion.FromCase} {
		testbed.Equal(t, "excluded", r.excluded("www.a.test"), true)
		_, _, err := r.Lift(t.Context(), exclusion.Lift{Rule: rule, Sources: []exclusion.Source{source}}, staff)
		testbed.Must(t, err)
	}
	testbed.Equal(t, "excluded", r.excluded("www.a.test"), false)
	changes, err := r.Exclusions.Changes(t.Context(), 0, 10)
	testbed.Must(t, err)
	var record string
	for _, change := range changes {
		record += fmt.Sprintln(change.Seq, change.Op, change.Source, change.Effective)
	}
	testbed.Equal(t, "record", record, "1 add form true\n2 add case false\n3 remove form false\n4 remove case true\n")
}

func TestRecordsAreAppendOnly(t *testing.T) {
	r := newRig(t)
	r.exclude(exclusion.FromStaff, site.Site("a.test").Rule())
	db := testbed.Raw(t, r.address)
	defer db.Close()
	for _, statement := range []string{`DELETE FROM changes`, `UPDATE changes SET at = 0`, `DELETE FROM audit`, `UPDATE audit SET actor = ''`} {
		_, err := db.Exec(statement)
		testbed.Contains(t, fmt.Sprint(err), "append-only")
	}
}

func TestASiteWithManyRulesIsCheckedExactly(t *testing.T) {
	r := newRig(t)
	rules := []site.Rule{{Scope: site.ScopePrefix, Site: "a.test", Path: "/zone"}}
	for i := range 300 {
		rules = append(rules, site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: fmt.Sprint("/", i)})
	}
	r.exclude(exclusion.FromStaff, rules...)
	for address, want := range map[string]bool{"a.test/299": true, "www.a.test/zone/1?x": true, "a.test/300": false, "a.test/zones": false} {
		testbed.Equal(t, address, r.excluded(address), want)
	}
}

func TestAChangedSuffixListOrphansNothing(t *testing.T) {
	r := newRig(t)
	r.exclude(exclusion.FromForm, site.Site("www.once-a-suffix.test").Rule(), site.Site("gov.uk").Rule())
	testbed.Equal(t, "excluded", []bool{r.excluded("www.once-a-suffix.test"), r.excluded("www.gov.uk"), r.excluded("other.gov.uk")}, []bool{true, true, false})
}

func TestConcurrentStartsMigrateOnce(t *testing.T) {
	t.Parallel()
	address := testbed.StoreURL(t)
	var starts sync.WaitGroup
	for range 4 {
		starts.Go(func() {
			opened, err := store.Open(t.Context(), address, store.Options{})
			if err == nil {
				err = errors.Join(opened.Exclusions.Ping(t.Context()), opened.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	testbed.Equal(t, "runs of the first migration", testbed.Count(t, address, `SELECT count(*) FROM goose_db_version WHERE version_id = 1`), 1)
}

func TestReadersOfTheRecordSkipNoChange(t *testing.T) {
	r := newRig(t)
	const writers, each = 6, 40
	var running sync.WaitGroup
	for writer := range writers {
		own := testbed.OpenStore(t, r.address, nil)
		running.Go(func() {
			for i := range each {
				if _, err := testbed.OptOut(t.Context(), own, []site.Site{site.Site(fmt.Sprintf("s%d-%d.test", writer, i))}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer running.Wait()
	var cursor int64
	testbed.Eventually(t, "every change", func() bool {
		changes, err := r.Exclusions.Changes(t.Context(), cursor, 1000)
		testbed.Must(t, err)
		for _, change := range changes {
			if cursor++; change.Seq != cursor {
				t.Fatalf("change %d came before %d", change.Seq, cursor)
			}
		}
		return cursor == writers*each
	})
}
