package staff

import (
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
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
	testbed.Must(t, r.Store.ExcludeAsOwner(t.Context(), site.Site("a.test").Rule(), false))
	r.after(400 * policy.Day)
	r.wantPages("", 1)
	r.Want(r.Get(link), 200, "the requester&#39;s words", "A legal hold keeps")
	// The owner's deletion was only put off.
	r.endHold("/staff/cases/1", "restore")
	r.wantPages("", 0)
	testbed.Equal(t, "messages", r.Count("messages"), 0)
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
	r.Want(r.Get(link), 200, "A legal hold keeps them from being deleted")
	testbed.Equal(t, "excluded by the other hold", r.excluded("a.test"), true)
	r.endHold("/staff/cases/2", "restore")
	r.Want(r.Get(link), 200, "1 stored page was deleted")
	testbed.Lacks(t, r.Get(link).Body, "legal hold")
}

func TestNoScreenPromisesADeletionThatAHoldPrevents(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "evidence", "b.test/x": "more", "b.test/y": "other"})
	link, owner := r.request("privacy", "a.test/x"), r.proveOwner("b.test")
	r.request("legal", "b.test/x")
	r.placeHold("/staff/sites/a.test")
	r.placeHold("/staff/cases/2")
	r.Want(r.casePage(1), 200, "not deleted until the legal hold ends")
	r.settle(1, "Approve", nil)
	r.Want(r.Get(link), 200, "A legal hold keeps them from being deleted")
	testbed.Lacks(t, r.Get(link).Body+r.Get(link, webtest.WantJSON).Body, "will be deleted", `"deleting"`)
	testbed.Lacks(t, r.Get("/status?site=a.test").Text(), "get deleted", "legal hold")

	r.request("legal", "b.test")
	r.Want(r.casePage(3), 200, "deletes them after", "keeps some of the pages")
	warning := r.Post(owner, url.Values{"action": {"exclude"}, "path": {"/"}, "delete": {"1"}})
	r.Want(warning, 422, "will be deleted: 1.", "unless the law requires us to keep them")
	r.Want(r.Follow(r.Press(warning, "Exclude and delete", nil)), 200, "being deleted: 1.", "unless the law requires us to keep them")
}

func TestAHoldSaysWhatItCoversBeyondANarrowedCase(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/jane": "her", "a.test/shop": "wares"})
	r.request("legal", "a.test")
	r.placeHold("/staff/cases/1")
	r.Press(r.casePage(1), "Save changes", url.Values{"address": {"a.test/jane"}})
	r.Want(r.settle(1, "Approve", nil).Within("addresses"), 200, "Legal hold")
	r.Want(r.Press(r.casePage(1), "End the legal hold", nil), 200, "1 stored page is affected", "The hold also covers", "whole site")
	r.endHold("/staff/cases/1", "delete")
	r.wantPages("a.test/shop", 1)
}

func TestEndingAHoldByDeletingIsOnRecord(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "evidence"})
	link := r.request("legal", "a.test/x")
	r.placeHold("/staff/cases/1")
	r.endHold("/staff/cases/1", "delete")
	for _, page := range []webtest.Reply{r.Get(link), r.casePage(1)} {
		r.Want(page, 200, "with an order to delete")
	}
	testbed.Equal(t, "exclusions with an author", r.Count(`audit WHERE action = 'exclude' AND actor = 'admin' AND reason = 'settled'`), 1)
}

func TestSpamThatIsHeldOrAppealedIsLeftAlone(t *testing.T) {
	r := newDesk(t, nil)
	link := r.request("other", "a.test")
	r.request("other", "b.test")
	r.settle(1, "Reject", becauseOf)
	r.appeal(link)
	r.placeHold("/staff/cases/2")
	r.Press(r.Press(r.Get("/staff/cases"), "Tick all", nil), "as spam", nil)
	testbed.Equal(t, "open cases", r.Count(`cases WHERE state = 'open'`), 2)
}

func TestNothingIsDeletedOnceAHoldIsConfirmed(t *testing.T) {
	pages := map[string]string{}
	for i := range 150 {
		pages[fmt.Sprint("a.test/", i)] = fmt.Sprint("page ", i)
	}
	r := newDesk(t, pages)
	r.request("legal", "a.test")
	r.settle(1, "Approve", nil)
	r.Clock.Advance(time.Hour)
	deleted := make(chan error)
	go func() { deleted <- r.Store.DeleteTakedowns(t.Context()) }()
	testbed.Eventually(t, "the first deletion", func() bool { return r.Count("pages") < len(pages) })
	testbed.Must(t, r.Store.Exclusions.HoldSite(t.Context(), "a.test", audit.By{}))
	held := r.Count("pages")
	testbed.Must(t, <-deleted)
	testbed.Equal(t, "pages", r.Count("pages"), held)
}
