package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

var walkedSites = []site.Site{"a.test", "b.test", "c.test", "d.test"}

// randomAction does the same to any store that is in the same state. It may be refused.
func randomAction(random *rand.Rand) func(*journaled) error {
	name := walkedSites[random.IntN(len(walkedSites))]
	page := site.Rule{Scope: site.ScopeURL, Site: name, Path: fmt.Sprint("/", random.IntN(2))}
	account, caseID, coin := fmt.Sprint("name", random.IntN(2)), 1+random.Int64N(3), random.IntN(2) == 0
	ending := map[bool]exclusion.HoldEnding{true: exclusion.EndByDeleting, false: exclusion.EndByRestoring}[coin]
	onCase := func(act func(*journaled, *cases.Case) error) func(*journaled) error {
		return func(j *journaled) error {
			k, err := j.Cases.ByID(j.Context(), caseID)
			if err != nil {
				return err
			}
			return act(j, k)
		}
	}
	actions := []func(*journaled) error{
		func(j *journaled) error {
			_, err := testbed.OptOut(j.Context(), j.Store, []site.Site{name})
			return err
		},
		func(j *journaled) error { return j.ExcludeAsOwner(j.Context(), page, coin) },
		func(j *journaled) error { j.liftAll(name.Rule()); return nil },
		func(j *journaled) error { j.liftAll(page); return nil },
		func(j *journaled) error { j.approve(coin, page); return nil },
		func(j *journaled) error { j.approve(false, page); return nil },
		onCase(func(j *journaled, k *cases.Case) error {
			return j.Cases.Undo(j.Context(), k.ID, k.Revision, "mistaken", staff)
		}),
		onCase(func(j *journaled, k *cases.Case) error { return j.Cases.EndHold(j.Context(), k.ID, ending, staff) }),
		func(j *journaled) error { return j.Exclusions.HoldSite(j.Context(), name, staff) },
		func(j *journaled) error { return j.Cases.EndSiteHold(j.Context(), name, ending, staff) },
		func(j *journaled) error {
			_, err := j.Accounts.CreateToken(j.Context(), account, "", accounts.Grants, staff)
			return err
		},
		func(j *journaled) error { return j.Accounts.RevokeToken(j.Context(), account, staff) },
		func(j *journaled) error { return j.Accounts.DisableMember(j.Context(), account, staff) },
		func(j *journaled) error { return j.Accounts.EnableMember(j.Context(), account, staff) },
		func(j *journaled) error { return j.Policies.SetPaused(j.Context(), coin, staff) },
		func(j *journaled) error {
			settings := policy.OwnerSettings{Limits: policy.Limits{DailyCap: int(caseID) - 1}}
			return testbed.SetOwnerSettings(j.Context(), j.Store, name, settings)
		},
		func(j *journaled) error { j.now = j.now.Add(4 * policy.Day); return nil },
	}
	return actions[random.IntN(len(actions))]
}

// closures describes all that is closed, and the pages that anyone can still get.
func (j *journaled) closures() string {
	database := testbed.Raw(j, j.address)
	defer database.Close()
	var all strings.Builder
	for _, query := range []string{
		`concat_ws(' ', site, path, scope, source, uses, since, hides, grace_end) AS line FROM exclusions`,
		`concat_ws(' ', seq, op, site, path, source) AS line FROM changes`,
		`concat_ws(' ', site, path, case_id) AS line FROM holds`,
		`concat_ws(' ', id, state, hold) AS line FROM cases`,
		`concat_ws(' ', case_id, site, path, excluded_at, lifted_at) AS line FROM case_targets`,
		`name AS line FROM tokens`, `concat_ws(' ', name, disabled) AS line FROM staff`, `paused AS line FROM control`,
		`concat_ws(' ', site, owner_cap) AS line FROM sites WHERE owner_cap > 0`,
	} {
		var rows string
		testbed.Must(j, database.QueryRow(`SELECT coalesce(group_concat(line, char(10) ORDER BY line), '') FROM (SELECT `+query+`)`).Scan(&rows))
		fmt.Fprintln(&all, rows+"\n-")
	}
	return all.String()
}

func (j *journaled) storedURLs() []string {
	database := testbed.Raw(j, j.address)
	defer database.Close()
	var urls string
	testbed.Must(j, database.QueryRow(`SELECT coalesce(group_concat(url, ' ' ORDER BY url), '') FROM pages`).Scan(&urls))
	return strings.Fields(urls)
}

func TestNoRestoreChangesWhatIsClosed(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	const steps = 40
	for seed := range uint64(walks(t, 4)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 25))
			undisturbed, restored := newJournaled(t), newJournaled(t)
			backup := filepath.Join(t.TempDir(), "backup.db")
			backUpAt := random.IntN(steps / 2)
			restoreAt := backUpAt + 1 + random.IntN(steps/2)
			for step := range steps {
				if step == backUpAt {
					testbed.Must(t, restored.Backup(t.Context(), backup))
				}
				// The second restore is of a backup that is older than the first restore.
				if step == restoreAt || step == steps-1 {
					restored.restore(backup, random.IntN(2) == 0)
				}
				act := randomAction(random)
				var outcomes []string
				for _, j := range []*journaled{undisturbed, restored} {
					j.now = j.now.Add(time.Second)
					outcomes = append(outcomes, fmt.Sprint(act(j)))
					testbed.Must(t, testbed.Purge(t.Context(), j.Store))
					testbed.Must(t, j.KeepJournal(t.Context()))
				}
				testbed.Equal(t, fmt.Sprint("outcome of step ", step), outcomes[1], outcomes[0])
			}
			testbed.Equal(t, "closures", restored.closures(), undisturbed.closures())
			// A page whose deletion was lifted afterwards may be back, but no other page may differ.
			kept := strings.Join(restored.storedURLs(), " ")
			testbed.Contains(t, kept, undisturbed.storedURLs()...)
		})
	}
}

func walks(t *testing.T, usual int) (count int) {
	if _, err := fmt.Sscan(os.Getenv("TEST_WALKS"), &count); err != nil {
		return usual
	}
	t.Log("walks:", count)
	return count
}
