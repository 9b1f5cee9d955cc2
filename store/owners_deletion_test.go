package store_test

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestARestoreDeletesAgainThePagesThatAnOwnerTicked(t *testing.T) {
	t.Parallel()
	j := newJournaled(t)
	backup := j.backUp()
	_, err := j.DeleteAsOwner(t.Context(), []site.Rule{{Scope: site.ScopeURL, Site: "a.test", Path: "/0"}})
	testbed.Must(t, err)
	testbed.Must(t, testbed.Purge(t.Context(), j.Store))
	j.awaitJournal()

	j.restore(backup, true)
	files := testbed.StoreFiles(t, j.address)
	testbed.Lacks(t, files, "walrus at a.test")
	testbed.Contains(t, files, "narwhal at a.test")
}
