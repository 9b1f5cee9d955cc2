package store_test

import (
	"errors"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/exclusions"
)

func TestNothingIsAllowedWhileAnOptOutCannotBeSaved(t *testing.T) {
	t.Parallel()
	address := testbed.MigratedStoreURL(t)
	st, other := testbed.OpenStore(t, address, nil), testbed.OpenStore(t, address, nil)
	home := site.Site("a.test").Home()
	check := func(st *store.Store) error {
		_, err := st.Exclusions.Check(t.Context(), home)
		return err
	}
	testbed.Must(t, check(st))

	testbed.Exec(t, address, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
	testbed.Equal(t, "another process knows by itself", errors.Is(check(other), exclusions.ErrNotReady), true)
	_, err := testbed.OptOut(t.Context(), st, []site.Site{"b.test"})
	testbed.Equal(t, "the opt-out fails", errors.Is(err, store.ErrNewer), true)
	testbed.Equal(t, "the next check names the cause", errors.Is(check(st), store.ErrNewer), true)
	isExcluded, _ := st.Exclusions.Excluded(t.Context(), home)
	testbed.Equal(t, "the gate is shut", isExcluded, true)

	testbed.Exec(t, address, `DELETE FROM goose_db_version WHERE version_id = 999`)
	testbed.Eventually(t, "recovery", func() bool { return check(st) == nil && check(other) == nil })
	testbed.Equal(t, "what the trials left", testbed.Count(t, address, `SELECT (SELECT count(*) FROM exclusions) + (SELECT count(*) FROM changes)`), 0)
}
