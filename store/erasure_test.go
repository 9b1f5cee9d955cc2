package store_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

// everyFile returns the store's files and a new backup.
func (r *rig) everyFile() string {
	r.Helper()
	backup := filepath.Join(r.TempDir(), "backup.db")
	testbed.Must(r, r.Backup(r.Context(), backup))
	return testbed.StoreFiles(r, r.address) + testbed.StoreFiles(r, backup)
}

func (r *rig) wantSound() {
	r.Helper()
	testbed.Equal(r, "sound", testbed.Count(r, r.address, `SELECT count(*) FROM pragma_integrity_check WHERE integrity_check = 'ok'`), 1)
}

// decide approves a takedown without deleting anything yet.
func (r *rig) decide(details string, target site.Site) (id int64) {
	r.Helper()
	id, _, err := testbed.OpenCase(r.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{target.Rule()}, Details: details}, policy.Day)
	testbed.Must(r, err)
	testbed.Must(r, r.Cases.Decide(r.Context(), id, cases.Decision{Approve: true}, staff))
	return id
}

func (r *rig) caseNow(id int64) *cases.Case {
	r.Helper()
	k, err := r.Cases.ByID(r.Context(), id)
	testbed.Must(r, err)
	return k
}

// Pages of many sizes, deleted in rounds, make SQLite split, merge and reuse its own pages.
func TestDeletedTextLeavesNoTraceInTheFile(t *testing.T) {
	takeDownInLayout(t, `page_size = 4096`, 300, 3)
}

func takeDownInLayout(t *testing.T, layout string, pages, rounds int) {
	t.Helper()
	testbed.OnlyOnSQLite(t)
	t.Parallel()
	path := filepath.Join(t.TempDir(), "doorstep.db")
	testbed.Exec(t, path, `PRAGMA `+layout+`; VACUUM`)
	rigAt(t, path).takeDownInRounds(pages, rounds)
}

func (r *rig) takeDownInRounds(pages, rounds int) {
	random := rand.New(rand.NewPCG(5, 6))
	marker := func(round int) string { return fmt.Sprintf("%cmarkedword", 'q'+round) }
	texts := map[string]string{}
	for i := range pages {
		round, repeats := random.IntN(rounds), 1+random.IntN(1<<random.IntN(9))
		words := fmt.Sprintf(" %s filler%d", marker(round), random.IntN(99))
		texts[fmt.Sprintf("a%03d.s%d.test/", i, round)] = fmt.Sprint(i, strings.Repeat(words, repeats))
	}
	testbed.StorePages(r, r.Store, "", texts)
	for round := range rounds {
		found := r.hits(marker(round))
		testbed.Contains(r, testbed.StoreFiles(r, r.address), marker(round))
		k := r.approve(false, site.Rule{Scope: site.ScopeDomain, Site: site.Site(fmt.Sprintf("s%d.test", round))})
		testbed.Equal(r, "deleted", k.Deleted, found)
		testbed.Lacks(r, r.everyFile(), marker(round))
		r.wantSound()
	}
}

// An index keeps some of its words whole, as the keys of its own pages.
func TestNoNumberOfADeletedListStaysInTheIndex(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	r := newRig(t)
	texts, deleted := map[string]string{}, map[string]bool{}
	for page := range 20 {
		host := map[bool]string{true: "down.test", false: "kept.test"}[page < 3]
		var numbers []string
		for line := range 1000 {
			number := fmt.Sprint(49301_000_000 + line*20 + page)
			numbers, deleted[number] = append(numbers, number), page < 3
		}
		texts[fmt.Sprint(host, "/", page)] = strings.Join(numbers, " ")
	}
	testbed.StorePages(t, r.Store, "", texts)
	testbed.Must(t, r.Pages.IndexTexts(t.Context()))
	testbed.Equal(t, "deleted", r.approve(false, site.Site("down.test").Rule()).Deleted, 3)
	numbers := regexp.MustCompile(`49301\d{6}`).FindAllString(r.everyFile(), -1)
	if len(numbers) < 17_000 {
		t.Errorf("only %d numbers were read", len(numbers))
	}
	for _, number := range numbers {
		if deleted[number] {
			t.Errorf("%s is still in a file", number)
		}
	}
}

func TestNothingIsReportedErasedWhileALongReaderKeepsIt(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/": "markedpage one", "b.test/": "markedpage two"})
	first := r.decide("markedletter", "a.test")
	stopReading := testbed.StartReading(t, r.address)
	r.clock.Advance(2 * policy.Day)
	for _, err := range []error{testbed.Purge(t.Context(), r.Store), errors.Join(r.Cases.DeleteTexts(t.Context(), policy.Day), r.Erase(t.Context()))} {
		testbed.Equal(t, "held up by the reader", errors.Is(err, store.ErrLongReader), true)
	}
	testbed.Contains(t, testbed.StoreFiles(t, r.address), "markedpage", "markedletter")
	testbed.Equal(t, "deleting, erased", []bool{r.caseNow(first).Deleting, r.caseNow(first).Erased}, []bool{true, false})

	second := r.decide("why", "b.test")
	testbed.Must(t, r.DeleteTakedowns(t.Context()))
	testbed.Equal(t, "pages left beside the reader", testbed.Count(t, r.address, `SELECT count(*) FROM pages`), 0)

	// What is owed is in the store, so any process can finish it.
	stopReading()
	testbed.Must(t, rigAt(t, r.address).EraseWhenDue(t.Context()))
	testbed.Equal(t, "deleting, deleting, erased", []bool{r.caseNow(first).Deleting, r.caseNow(second).Deleting, r.caseNow(first).Erased}, []bool{false, false, true})
	testbed.Lacks(t, r.everyFile(), "markedpage", "markedletter")
}

func TestATakedownDoesNotWaitForOptedOutSitesToBeDeleted(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"out.test/": "one", "down.test/": "two"})
	r.exclude(exclusion.FromForm, site.Site("out.test").Rule())
	r.clock.Advance(30 * policy.Day)
	id := r.decide("why", "down.test")
	testbed.Must(t, r.DeleteTakedowns(t.Context()))
	testbed.Must(t, r.EraseWhenDue(t.Context()))
	testbed.Equal(t, "still deleting", r.caseNow(id).Deleting, false)
	testbed.Equal(t, "opted-out pages", testbed.Count(t, r.address, `SELECT count(*) FROM pages`), 1)
}

func TestAFileWithReservedBytesIsLeftAloneAndNotCalledErased(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	t.Parallel()
	path := filepath.Join(t.TempDir(), "doorstep.db")
	testbed.Exec(t, path, `PRAGMA page_size = 4096; VACUUM`)
	// The header gives the reserved bytes at 20, and the end of the first page's usable space at 105.
	file := readFile(t, path)
	file[20] = 8
	binary.BigEndian.PutUint16(file[105:], 4096-8)
	testbed.Must(t, os.WriteFile(path, file, 0o600))
	r := rigAt(t, path)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/": "text"})
	id := r.decide("why", "a.test")
	testbed.Contains(t, fmt.Sprint(testbed.Purge(t.Context(), r.Store)), "reserved 8 bytes")
	testbed.Equal(t, "still deleting", r.caseNow(id).Deleting, true)
	r.wantSound()
}
