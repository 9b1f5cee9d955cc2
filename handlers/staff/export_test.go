package staff

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAnExportForSharingNamesNoTakedownOrHold(t *testing.T) {
	r := newDesk(t, nil)
	r.optOut("out.test")
	r.request("legal", "taken.test")
	r.settle(1, "Approve", nil)
	testbed.Must(t, r.Store.Exclusions.HoldSite(t.Context(), "held.test", audit.By{}))

	const export, shared = "/staff/exclusions/export?format=text&source=", "form,owner,staff,import,dns"
	r.Want(r.Get("/staff/exclusions/import", r.admin), 200, `value="`+shared+`"`, "for sharing")
	testbed.Equal(t, "to share", r.Get(export+shared, r.admin).Body, "out.test\n")
	testbed.Equal(t, "to obey", r.Get(export, r.admin).Body, "held.test\nout.test\ntaken.test\n")
	r.Want(r.Get(export+"takedown", r.admin), 422)
	r.Want(r.Get(export, r.reviewer), 403)
}
