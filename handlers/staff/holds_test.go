package staff

import (
	"net/url"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

var byCounsel = url.Values{"why": {"counsel asked"}}

func (r *rig) placeHold(path string) {
	r.Helper()
	r.Want(r.Press(r.Press(r.Get(path), "Place a legal hold", nil), "Place a legal hold", byCounsel), 303)
}

func (r *rig) endHold(path, ending string) {
	r.Helper()
	page := r.Press(r.Get(path), "End the legal hold", nil)
	r.Want(r.Press(page, "End the legal hold", byCounsel), 422, "Choose one")
	r.Want(r.Press(page, "End the legal hold", url.Values{"why": {"settled"}, "ending": {ending}}), 303)
	r.after(time.Hour)
}

func TestAHoldSurvivesARejection(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "evidence"})
	link := r.request("legal", "a.test/x")
	r.settle(1, "Reject", url.Values{"message": {"No."}, "hold": {"1"}})
	r.optOut("a.test")
	r.after(400 * policy.Day)
	r.wantPages("", 1)
	r.Want(r.Get(link), 200, "the requester&#39;s words", "A legal hold keeps")
	// The opt-out's deletion was only put off.
	r.endHold("/staff/cases/1", "restore")
	r.wantPages("", 0)
	testbed.Equal(t, "messages", r.count("messages"), 0)
}

func TestAHoldEndsInDeletingOrRestoring(t *testing.T) {
	for _, c := range []struct{ path, decision string }{{"/staff/sites/a.test", ""}, {"/staff/cases/1", ""}, {"/staff/cases/1", "Approve"}} {
		for _, ending := range []string{"delete", "restore"} {
			t.Run(c.path+c.decision+" "+ending, func(t *testing.T) {
				r := newDesk(t, map[string]string{"a.test/": "evidence"})
				r.request("legal", "a.test")
				r.placeHold(c.path)
				if c.decision != "" {
					r.settle(1, c.decision, nil)
				}
				r.after(400 * policy.Day)
				r.wantPages("", 1)
				r.endHold(c.path, ending)
				if ending == "delete" {
					r.wantPages("", 0)
				} else {
					r.wantPages("a.test/", 1)
				}
				testbed.Equal(t, "excluded", r.excluded("a.test"), ending == "delete")
			})
		}
	}
}

func TestATakedownSaysThatAnotherHoldKeepsItsPages(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "evidence"})
	link := r.request("privacy", "a.test/x")
	r.request("legal", "a.test")
	r.placeHold("/staff/sites/a.test")
	r.placeHold("/staff/cases/2")
	r.settle(1, "Approve", nil)
	r.after(time.Hour)
	r.endHold("/staff/sites/a.test", "restore")
	r.Want(r.Get(link), 200, "A legal hold keeps some of the pages")
	testbed.Equal(t, "excluded by the other hold", r.excluded("a.test"), true)
	r.endHold("/staff/cases/2", "restore")
	r.Want(r.Get(link), 200, "1 stored page was deleted")
	testbed.Lacks(t, r.Get(link).Body, "legal hold")
}
