package store_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

// storeOfEverySource has a site for each source, named after it.
func storeOfEverySource(t *testing.T) *store.Store {
	t.Helper()
	st := testbed.OpenStore(t, testbed.MigratedStoreURL(t), time.Now)
	for _, source := range exclusion.Sources {
		_, err := st.Exclusions.Exclude(t.Context(), []site.Rule{site.Site(source + ".test").Rule()}, usage.Everything, source, audit.By{})
		testbed.Must(t, err)
	}
	testbed.Must(t, st.Exclusions.HoldSite(t.Context(), "hold.test", audit.By{}))
	return st
}

func exportedAs(t *testing.T, st *store.Store, format lists.Format) string {
	t.Helper()
	var file bytes.Buffer
	_, err := lists.ExportStore(t.Context(), &file, format, st, usage.Everything)
	testbed.Must(t, err)
	return file.String()
}

// importText holds the preview, the count and the change feed together.
func importText(t *testing.T, st *store.Store, text string) []exclusion.Change {
	t.Helper()
	list, err := lists.ReadExclusions(strings.NewReader(text))
	testbed.Must(t, err)
	before, err := st.Exclusions.LastChange(t.Context())
	testbed.Must(t, err)
	previewed, err := st.Exclusions.CountNew(t.Context(), list.Entries)
	testbed.Must(t, err)
	added, err := st.Exclusions.Import(t.Context(), list.Entries, audit.By{}, nil)
	testbed.Must(t, err)
	changes, err := st.Exclusions.Changes(t.Context(), before, 100)
	testbed.Must(t, err)
	testbed.Equal(t, "previewed and added", []int{previewed, added}, []int{len(changes), len(changes)})
	return changes
}

func TestImportingTheStoresOwnExportChangesNothing(t *testing.T) {
	t.Parallel()
	st := storeOfEverySource(t)
	for _, format := range []lists.Format{lists.CSV, lists.JSON} {
		testbed.Equal(t, "changes from "+string(format), len(importText(t, st, exportedAs(t, st, format))), 0)
	}
	testbed.Equal(t, "changes from one more row", len(importText(t, st, exportedAs(t, st, lists.CSV)+"site,new.test,staff,\n")), 1)
}

func TestAnImportIsAnImportWhateverSourceItNames(t *testing.T) {
	t.Parallel()
	theirs := exportedAs(t, storeOfEverySource(t), lists.CSV)
	st := testbed.OpenStore(t, testbed.MigratedStoreURL(t), time.Now)
	changes := importText(t, st, theirs+"site,case.test,form,\n")
	testbed.Equal(t, "changes", len(changes), len(exclusion.Sources)+1)
	for _, change := range changes {
		testbed.Equal(t, "source of "+change.Target(), change.Source, exclusion.FromImport)
	}
	testbed.Equal(t, "changes from the same list again", len(importText(t, st, theirs)), 0)
}

func TestAnImportOutlastsAnOptOutOfTheSameSite(t *testing.T) {
	t.Parallel()
	st := storeOfEverySource(t)
	importText(t, st, "form.test")
	lift := exclusion.Lift{Rule: site.Site("form.test").Rule(), Sources: []exclusion.Source{exclusion.FromForm}}
	_, remaining, err := st.Lift(t.Context(), lift, audit.By{})
	testbed.Must(t, err)
	testbed.Equal(t, "sources left", remaining, []exclusion.Source{exclusion.FromImport})
}

func TestAnImportOutlastsAHoldOfTheSameSite(t *testing.T) {
	t.Parallel()
	st := storeOfEverySource(t)
	testbed.Equal(t, "changes", len(importText(t, st, "hold.test")), 1)
	testbed.Must(t, st.Cases.EndSiteHold(t.Context(), "hold.test", exclusion.EndByRestoring, audit.By{}))
	excluded, err := st.Exclusions.Excluded(t.Context(), site.Site("hold.test").Home())
	testbed.Must(t, err)
	testbed.Equal(t, "excluded", excluded, true)
}
