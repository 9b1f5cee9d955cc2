package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// journaled is a store with a journal, two pages on each of the walked sites, and two accounts.
type journaled struct {
	rig
	journal string
	now     time.Time
}

func newJournaled(t *testing.T) *journaled {
	t.Helper()
	testbed.OnlyOnSQLite(t)
	j := &journaled{rig: rig{T: t, address: testbed.MigratedStoreURL(t)}, journal: filepath.Join(t.TempDir(), "journal"), now: fixtureTime()}
	j.open()
	t.Cleanup(func() { testbed.Must(t, j.Close()) })
	testbed.Must(t, j.Publish(t.Context(), policy.Default(), policies.ByServe))
	texts := map[string]string{}
	for _, name := range walkedSites {
		texts[string(name)+"/0"], texts[string(name)+"/1"] = "walrus at "+string(name), "narwhal at "+string(name)
	}
	testbed.StorePages(t, j.Store, "", texts)
	for _, name := range []string{"name0", "name1"} {
		link, err := j.Accounts.Invite(t.Context(), name, accounts.Admin, staff)
		testbed.Must(t, err)
		_, err = j.Accounts.AcceptInvitation(t.Context(), link, "", "hash")
		testbed.Must(t, err)
	}
	return j
}

func (j *journaled) clock() time.Time { return j.now }

func (j *journaled) open() {
	opened, err := store.Open(j.Context(), j.address, store.Options{Clock: j.clock, Journal: j.journal})
	testbed.Must(j, err)
	j.Store = opened
	testbed.Must(j, j.SetJournaled(j.Context(), true))
}

func (j *journaled) backUp() string {
	path := filepath.Join(j.TempDir(), "backup.db")
	testbed.Must(j, j.Backup(j.Context(), path))
	j.now = j.now.Add(time.Minute)
	return path
}

func (j *journaled) loseFiles() {
	for _, name := range store.OwnFiles(j.address) {
		testbed.Must(j, os.RemoveAll(name))
	}
}

func (j *journaled) tryRestore(backup string) (store.Restored, error) {
	return store.Restore(j.Context(), store.Restoration{Store: j.address, Backup: backup, Journal: j.journal, By: staff, Clock: j.clock})
}

func (j *journaled) restore(backup string, filesAreLost bool) store.Restored {
	return j.restoreAfter(backup, func() {
		if filesAreLost {
			j.loseFiles()
		}
	})
}

func (j *journaled) restoreAfter(backup string, mishap func()) store.Restored {
	j.Helper()
	testbed.Must(j, j.Close())
	mishap()
	restored, err := j.tryRestore(backup)
	testbed.Must(j, err)
	j.open()
	return restored
}

func (j *journaled) optOut(name site.Site) {
	_, err := testbed.OptOut(j.Context(), j.Store, []site.Site{name})
	testbed.Must(j, err)
}

// awaitJournal is for a machine so busy that a write gave up waiting for it.
func (j *journaled) awaitJournal() { testbed.Must(j, j.KeepJournal(j.Context())) }

func (j *journaled) isPausedAsBackup() bool {
	control, err := j.Policies.Control(j.Context())
	testbed.Must(j, err)
	return control.Paused && control.FromBackup
}

func (j *journaled) copyOver(backup string) {
	j.loseFiles()
	content, err := os.ReadFile(backup)
	testbed.Must(j, err)
	testbed.Must(j, os.WriteFile(j.address, content, 0o600))
}

func TestARestoreKeepsWhatARevokedTokenConfirmed(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	_, err := j.Accounts.CreateToken(t.Context(), "index", "", accounts.Grants, staff)
	testbed.Must(t, err)
	takedown := j.approve(false, site.Site("a.test").Rule())
	end, err := j.Exclusions.End(t.Context())
	testbed.Must(t, err)
	testbed.Must(t, j.Acknowledge(t.Context(), "index", end))
	testbed.Must(t, j.Accounts.RevokeToken(t.Context(), "index", staff))
	j.awaitJournal()

	j.restore(backup, true)
	testbed.Equal(t, "confirmations", len(j.caseNow(takedown.ID).Confirmed), 1)
}

func TestARestoreDeletesAgainWhatWasDeletedAndSparesWhatIsHeld(t *testing.T) {
	t.Parallel()
	for _, filesAreLost := range []bool{false, true} {
		j := newJournaled(t)
		backup := j.backUp()
		takedown := j.approve(false, site.Site("a.test").Rule())
		testbed.Must(t, j.Exclusions.HoldSite(t.Context(), "b.test", staff))
		testbed.Must(t, j.ExcludeAsOwner(t.Context(), site.Site("b.test").Rule(), true))
		testbed.Must(t, j.ExcludeAsOwner(t.Context(), site.Site("c.test").Rule(), true))
		j.optOut("d.test")
		j.now = j.now.Add(30 * policy.Day)
		testbed.Must(t, testbed.Purge(t.Context(), j.Store))
		before := j.storedURLs()
		j.awaitJournal()

		j.restore(backup, filesAreLost)
		testbed.Lacks(t, testbed.StoreFiles(t, j.address), "walrus at a.test", "walrus at c.test")
		testbed.Must(t, testbed.Purge(t.Context(), j.Store))
		testbed.Equal(t, "pages", j.storedURLs(), before)
		testbed.Equal(t, "how many", len(before), 4)
		testbed.Equal(t, "the case's count", j.caseNow(takedown.ID).Deleted, 2)
		testbed.Equal(t, "paused", j.isPausedAsBackup(), false)
	}
}

func TestTheJournalHasNoMessagesAndBringsNoErasedOneBack(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	j.decide("an early secret", "a.test")
	backup := j.backUp()
	j.now = j.now.Add(40 * policy.Day)
	testbed.Must(t, j.Cases.DeleteTexts(t.Context(), 30*policy.Day))
	later := j.decide("a later secret", "b.test")
	j.awaitJournal()
	journal, err := os.ReadFile(j.journal)
	testbed.Must(t, err)
	testbed.Lacks(t, string(journal), "early secret", "later secret", "walrus")

	testbed.Equal(t, "says so", j.restore(backup, true).IsFromJournal, true)
	testbed.Lacks(t, testbed.StoreFiles(t, j.address), "early secret")
	testbed.Equal(t, "the later case", j.caseNow(later).State, cases.Approved)
}

func TestARestoreKeepsTheMessagesOfTheStoreThatItReplaces(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.decide("a later secret", "b.test")
	restored := j.restore(backup, false)
	testbed.Contains(t, testbed.StoreFiles(t, j.address), "later secret")
	testbed.Equal(t, "cases set aside", testbed.Count(t, restored.OldStore, `SELECT count(*) FROM cases`), 1)
}

func TestADamagedStoreIsSetAsideAndTheJournalServes(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.optOut("a.test")
	j.awaitJournal()
	restored := j.restoreAfter(backup, func() {
		testbed.Must(t, os.Truncate(j.address, 20_000))
		testbed.Must(t, os.WriteFile(j.address+"-wal", []byte(strings.Repeat("x", 9000)), 0o600))
	})
	testbed.Equal(t, "unread", len(restored.Unread), 1)
	testbed.Equal(t, "excluded, paused", []bool{j.excluded("a.test"), j.isPausedAsBackup()}, []bool{true, false})
}

func TestWithoutStoreOrJournalARestoreStartsPaused(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.awaitJournal()
	j.restoreAfter(backup, func() {
		j.loseFiles()
		testbed.Must(t, os.WriteFile(j.journal, []byte("no journal at all, just some text"), 0o600))
	})
	testbed.Equal(t, "paused", j.isPausedAsBackup(), true)
	testbed.Must(t, j.Policies.SetPaused(t.Context(), false, staff))
	testbed.Equal(t, "paused after resuming", j.isPausedAsBackup(), false)
}

func TestABackupThatIsPutInPlaceByHandIsPausedAndSignedOut(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	_, err := j.Accounts.StartSession(t.Context(), accounts.Member{Name: "name0"}, time.Hour)
	testbed.Must(t, err)
	backup := j.backUp()
	j.optOut("a.test")
	j.awaitJournal()
	testbed.Must(t, j.Close())
	j.copyOver(backup)
	j.open()
	testbed.Equal(t, "paused", j.isPausedAsBackup(), true)
	testbed.Equal(t, "sessions", testbed.Count(t, j.address, `SELECT count(*) FROM sessions`), 0)
	testbed.Equal(t, "kept from the journal", errors.Is(j.KeepJournal(t.Context()), store.ErrBehind), true)
}

func TestHistoriesThatHavePartedBothKeepWhatTheyClosed(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	_, err := j.Accounts.CreateToken(t.Context(), "consumer", "", accounts.Grants, staff)
	testbed.Must(t, err)
	backup := j.backUp()
	j.optOut("a.test")
	testbed.Must(t, j.Accounts.RevokeToken(t.Context(), "consumer", staff))
	testbed.Must(t, j.Exclusions.HoldSite(t.Context(), "b.test", staff))
	j.awaitJournal()
	testbed.Must(t, j.Close())
	j.copyOver(backup)
	j.open()
	j.exclude(exclusion.FromStaff, site.Site("c.test").Rule(), site.Site("e.test").Rule(), site.Site("f.test").Rule())
	testbed.Must(t, j.Accounts.DisableMember(t.Context(), "name1", staff))

	restored := j.restore(backup, false)
	testbed.Equal(t, "merged", restored.Merged, []string{j.journal})
	testbed.Equal(t, "excluded", []bool{j.excluded("a.test"), j.excluded("b.test"), j.excluded("c.test")}, []bool{true, true, true})
	testbed.Equal(t, "tokens, disabled, holds", testbed.Count(t, j.address,
		`SELECT 100 * (SELECT count(*) FROM tokens) + 10 * (SELECT count(*) FROM staff WHERE disabled) + (SELECT count(*) FROM holds)`), 11)
	testbed.Equal(t, "paused", j.isPausedAsBackup(), true)
	j.awaitJournal()
}

func TestOptOutsOfAStoreThatWasStartedAfreshSurviveARestore(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.optOut("a.test")
	j.awaitJournal()
	j.restoreAfter(backup, func() {
		j.loseFiles()
		afresh, err := store.Open(t.Context(), j.address, store.Options{})
		testbed.Must(t, err)
		_, err = testbed.OptOut(t.Context(), afresh, []site.Site{"b.test"})
		testbed.Must(t, errors.Join(err, afresh.Close()))
	})
	testbed.Equal(t, "excluded", []bool{j.excluded("a.test"), j.excluded("b.test")}, []bool{true, true})
	testbed.Equal(t, "staff", testbed.Count(t, j.address, `SELECT count(*) FROM staff`), 2)
}

func TestARestoreThatIsRefusedChangesNothing(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.optOut("a.test")
	refusal := func(backup string) string {
		_, err := j.tryRestore(backup)
		if err == nil {
			t.Fatal("restored", backup)
		}
		return err.Error()
	}
	testbed.Contains(t, refusal(backup), "another process is using the store")
	testbed.Must(t, j.Close())
	other := testbed.Raw(t, j.address)
	testbed.Must(t, other.QueryRow(`SELECT count(*) FROM pages`).Scan(new(int)))
	testbed.Contains(t, refusal(backup), "another process is using the store")
	testbed.Must(t, other.Close())

	testbed.Contains(t, refusal(backup+".missing"), "missing or empty")
	testbed.Contains(t, refusal(j.journal), "it is a journal")
	stranger := newJournaled(t)
	stranger.now = stranger.now.Add(time.Hour)
	stranger.optOut("b.test")
	testbed.Exec(t, stranger.address, `DROP TRIGGER audit_not_updated; UPDATE audit SET at = at - 1000`)
	testbed.Contains(t, refusal(stranger.backUp()), "a backup of another store")
	info, err := os.Stat(backup)
	testbed.Must(t, err)
	testbed.Must(t, os.Truncate(backup, info.Size()/2))
	testbed.Contains(t, refusal(backup), "malformed")
	j.open()
	testbed.Equal(t, "excluded", j.excluded("a.test"), true)
	testbed.Equal(t, "restores on record", testbed.Count(t, j.address, `SELECT count(*) FROM audit WHERE action = 'restore'`), 0)
}

func TestAJournalThatHasGoneOrIsDamagedIsWrittenAgain(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	j.optOut("a.test")
	j.awaitJournal()
	testbed.Must(t, os.Remove(j.journal))
	j.awaitJournal()
	testbed.Equal(t, "exclusions", testbed.Count(t, j.journal, `SELECT count(*) FROM exclusions`), 1)
	testbed.Must(t, os.WriteFile(j.journal, []byte(strings.Repeat("x", 9000)), 0o600))
	j.optOut("b.test")
	testbed.Eventually(t, "a new journal", func() bool { return j.KeepJournal(t.Context()) == nil })
	testbed.Equal(t, "exclusions", testbed.Count(t, j.journal, `SELECT count(*) FROM exclusions`), 2)
}

func TestAHoldThatCameAfterADeletionOnlyPutsItsRepeatOff(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.approve(false, site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/0"})
	testbed.Must(t, j.ExcludeAsOwner(t.Context(), site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/1"}, true))
	testbed.Must(t, testbed.Purge(t.Context(), j.Store))
	testbed.Must(t, j.Exclusions.HoldSite(t.Context(), "a.test", staff))
	j.restore(backup, false)
	testbed.Must(t, j.Cases.EndSiteHold(t.Context(), "a.test", exclusion.EndByRestoring, staff))
	testbed.Must(t, testbed.Purge(t.Context(), j.Store))
	testbed.Lacks(t, strings.Join(j.storedURLs(), " "), "a.test")
}

func TestARestoreKeepsTheRestThatASiteHasAskedFor(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	testbed.Exec(t, j.address, `UPDATE sites SET backoff_until = 9e12 WHERE site = 'a.test'`)
	j.restore(backup, false)
	testbed.Equal(t, "resting", testbed.Count(t, j.address, `SELECT count(*) FROM sites WHERE backoff_until = 9e12`), 1)
}

func TestAJournalThatIsNotConfiguredServesButCannotVouch(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	j.optOut("a.test")
	j.awaitJournal()
	testbed.Must(t, j.Close())
	j.loseFiles()
	_, err := store.Restore(t.Context(), store.Restoration{Store: j.address, Backup: backup, FoundJournal: j.journal, Clock: j.clock})
	testbed.Must(t, err)
	j.open()
	testbed.Equal(t, "excluded, paused", []bool{j.excluded("a.test"), j.isPausedAsBackup()}, []bool{true, true})
}

func TestAJournalThatHasBeenExchangedForAnEarlierOneCatchesUp(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	j.awaitJournal()
	testbed.Must(t, os.Rename(j.journal, j.journal+".unmounted"))
	j.optOut("a.test")
	j.awaitJournal()
	testbed.Must(t, os.Rename(j.journal+".unmounted", j.journal))
	j.awaitJournal()
	testbed.Equal(t, "exclusions", testbed.Count(t, j.journal, `SELECT count(*) FROM exclusions`), 1)
}

func TestCrawlingPausesWhenAJournalTurnsUpThatKnowsMore(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	j.awaitJournal()
	testbed.Exec(t, j.journal, `INSERT INTO audit (at, actor, action, subject, reason) VALUES (1, '', 'revoke_token', 'consumer', '')`)
	testbed.Equal(t, "behind", errors.Is(j.KeepJournal(t.Context()), store.ErrBehind), true)
	testbed.Equal(t, "paused", j.isPausedAsBackup(), true)
}

func TestNothingIsConfirmedOnceTheStoresFileHasGone(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	j.loseFiles()
	_, err := testbed.OptOut(t.Context(), j.Store, []site.Site{"a.test"})
	testbed.Equal(t, "refused", errors.Is(err, os.ErrNotExist), true)
}

func TestAReplacedStoreOfAnOlderFormatStaysAWayBack(t *testing.T) {
	t.Parallel()
	released, err := os.ReadFile("testdata/format-12.db")
	testbed.Must(t, err)
	r := store.Restoration{Store: filepath.Join(t.TempDir(), "store.db"), Backup: filepath.Join(t.TempDir(), "backup.db"), Clock: fixtureTime}
	testbed.Must(t, errors.Join(os.WriteFile(r.Store, released, 0o600), os.WriteFile(r.Backup, released, 0o600)))
	testbed.Exec(t, r.Store, `PRAGMA journal_mode = WAL; DELETE FROM tokens`)
	restored, err := store.Restore(t.Context(), r)
	testbed.Must(t, err)
	testbed.Equal(t, "tokens", testbed.Count(t, r.Store, `SELECT count(*) FROM tokens`), 0)
	testbed.Equal(t, "format", testbed.Count(t, restored.OldStore, `SELECT max(version_id) FROM goose_db_version`), 12)
}

// A new table must be journaled, or be listed here as one that a restore takes from the backup.
func TestEveryTableIsARecordOrComesFromTheBackup(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	fromBackup := strings.Fields(`_journal_queue addresses allowances bulk_lists copies counters data_set_checks data_set_origins errands fetches goose_db_version messages origins page_feed_ends pages
		proxy_refusals removals responses sealing_key sessions skipped_links sqlite_sequence tallies text_changes texts uploads urls versions workers`)
	database := testbed.Raw(t, j.address)
	defer database.Close()
	var others string
	testbed.Must(t, database.QueryRow(`SELECT group_concat(name, ' ' ORDER BY name) FROM sqlite_schema WHERE type = 'table'
		AND name NOT IN (SELECT tbl_name FROM sqlite_schema WHERE name LIKE 'journal%')`).Scan(&others))
	testbed.Equal(t, "tables outside the journal", strings.Fields(others), slices.Sorted(slices.Values(fromBackup)))
}
