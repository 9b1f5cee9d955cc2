package staff

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestTheConsoleNamesARecordAndCannotLiftIt(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/1": "one"})
	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=all")
	r.Get("/opt-out/record?site=a.test")
	for _, path := range []string{"/exclusions", "/exclusions?q=a.te", "/sites/a.test", "/sites/a.test/history", "/exclusions/import"} {
		page := r.Get("/staff" + path)
		r.WantText(page, 200, "DNS record")
		testbed.Lacks(t, page.Body, "/exclusions/lift")
	}
	for _, path := range []string{"/", "/sites", "/pages/1", "/report", "/exclusions/burst"} {
		r.Want(r.Get("/staff"+path), 200)
	}
	r.WantText(r.Get("/staff/why?url=a.test/1"), 200, "That came from an opt-out record in DNS")
	r.Want(r.Get("/staff/exclusions/export?format=csv&source=dns"), 200, "site,a.test,dns,")
	r.Want(r.Get("/staff/exclusions/lift?scope=site&source=dns&target=a.test"), 404)

	r.optOut("a.test")
	link := r.askToLift("a.test")
	r.WantText(r.casePage(1), 200, "not even staff")
	r.settle(1, "Approve", sawTheFile)
	r.WantText(r.Get(link), 200, "not even staff")
	r.WantStopped("a.test")

	r.DNS.SetTexts("_doorstep.a.test")
	r.Press(r.Get("/staff/exclusions"), "Check the record now", nil)
	r.WantStopped("")
	r.WantText(r.Get("/staff/audit?site=a.test"), 200, "DNS record Lifted")
	r.WantText(r.Get("/staff/sites/a.test/history"), 200, "DNS record withdrawn")
	testbed.Lacks(t, r.Get(link).Text(), "not even staff")
}
