package api

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAnExportOfSomeSourcesHasNoCursorToAcknowledge(t *testing.T) {
	r := newRig(t)
	r.exclude(exclusion.FromForm, site.Site("out.test").Rule())
	r.exclude(exclusion.FromCase, site.Site("taken.test").Rule())
	testbed.Must(t, r.Store.Exclusions.HoldSite(t.Context(), "held.test", audit.By{}))

	testbed.Equal(t, "to obey", r.get("/exclusions/export").Body, "held.test\nout.test\ntaken.test\n")
	shared := r.get("/exclusions/export?source=form,owner&source=staff")
	testbed.Equal(t, "to share", []string{shared.Body, shared.Header.Get("Doorstep-Cursor")}, []string{"out.test\n", ""})
	r.Want(r.get("/exclusions/export?source=takedown"), 422, "source")
	r.Want(r.get("/exclusions/export?source="), 422, "source")
	r.Want(r.Get(Prefix+"/exclusions/export?sources=form", r.bearer), 422, "sources")
}
