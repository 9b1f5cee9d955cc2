package e2e

import (
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAnExportKeepsToTheSourcesThatAreNamed(t *testing.T) {
	d := deploy(t)
	d.run("exclude", "add", "staff.test")
	d.run("exclude", "import", d.write("theirs.csv", "scope,target,source\nsite,import.test,case\n"))
	st := testbed.OpenStore(t, d.storeURL, time.Now)
	testbed.Must(t, st.Exclusions.HoldSite(t.Context(), "held.test", audit.By{}))
	testbed.Must(t, st.Exclusions.HoldSite(t.Context(), "staff.test", audit.By{}))

	testbed.Equal(t, "to obey", d.run("exclude", "export"), "held.test\nimport.test\nstaff.test\n")
	testbed.Equal(t, "to share", d.run("exclude", "export", "--source", "form,staff", "--source", "import"), "import.test\nstaff.test\n")
	testbed.Lacks(t, d.run("exclude", "export", "--format", "csv", "--source", "form,staff,import"), "hold", "held", "case")
	d.wantFailure(2, `"takedown" is not one of`, "exclude", "export", "--source", "takedown")
	d.wantFailure(2, "is not one of", "exclude", "export", "--source", "")
}
