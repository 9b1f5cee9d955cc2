package staff

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func (r *rig) wantListed(query, want string) {
	r.Helper()
	listed := regexp.MustCompile(`#\d+ `).FindAllString(r.Get("/staff/cases?"+query).Body, -1)
	testbed.Equal(r, query, strings.TrimSpace(strings.Join(listed, "")), want)
}

func TestCasesAreAssignedAndNoted(t *testing.T) {
	r := newDesk(t, nil)
	link := r.request("legal", "a.test")
	r.request("legal", "b.test")
	r.request("legal", "c.test")
	stale := r.casePage(2)
	r.Want(r.Press(r.casePage(2), "Save", url.Values{"assignee": {"reviewer"}}), 200, "Saved.")
	r.Want(r.Press(stale, "Save", url.Values{"assignee": {"admin"}}), 409, "assignment changed")
	r.Want(r.Press(stale, "Save", nil), 200)
	r.wantListed("assignee=reviewer", "#2")
	r.wantListed("assignee=-", "#1 #3")

	unread := r.casePage(1)
	r.Press(r.casePage(1), "Save", url.Values{"note": {"Counsel says wait."}})
	r.Want(r.Press(unread, "Approve", url.Values{"note": {"my note"}}), 409, "Counsel says wait.", "my note</textarea>")
	page := r.settle(1, "Reject", url.Values{"message": {"No."}, "note": {"Counsel says no."}})
	r.Want(page, 200, "Counsel says no.")
	r.Want(r.Press(page, "Next case", nil), 200, "Case 3:")
	testbed.Lacks(t, r.Get(link).Body+r.Get(link, webtest.WantJSON).Body+r.Get("/staff/audit").Body, "Counsel")
	r.after(31 * policy.Day)
	testbed.Lacks(t, r.casePage(1).Body, "Counsel")
}

func TestASavedReplyIsSent(t *testing.T) {
	r := newDesk(t, nil)
	link := r.request("legal", "a.test")
	r.Press(r.Get("/staff/replies").Within("add"), "Save", url.Values{"title": {"Unclear"}, "body": {"Which <pages> do you mean?"}})
	r.Want(r.Post("/staff/replies", url.Values{"title": {"Unclear"}, "body": {"Other words"}}), 422, "taken")
	r.settle(1, "Ask", url.Values{"reply": {"Unclear"}, "message": {"Thanks."}})
	r.Want(r.Get(link), 200, "Which &lt;pages&gt; do you mean?\n\nThanks.")
	r.Press(r.Get("/staff/replies"), "Delete", nil)
	testbed.Equal(t, "saved replies", r.Count("saved_replies"), 0)
}

func TestDuplicatesAreMarkedAndCasesAreSearched(t *testing.T) {
	r := newDesk(t, nil)
	r.request("legal", "a.test/x")
	r.request("legal", "b.test/100%25")
	link := r.request("privacy", "c.test https://www.a.test/x?utm_source=mail")
	r.Post(link, url.Values{"message": {"Über Émile Müller"}})
	r.settle(1, "Reject", becauseOf)
	testbed.Equal(t, "marks", strings.Count(r.Get("/staff/cases").Body, "Possible duplicate of case 1"), 1)
	for typed, want := range map[string]string{"#2": "#2", "MÜLLER": "#3", "émile": "#3", "https://a.test/x": "#3 #1", "because": "#1", "%": "#2", "_": ""} {
		r.wantListed("q="+url.QueryEscape(typed), want)
	}
}

func TestSpamIsRejectedInBulkUnlessItHasChanged(t *testing.T) {
	r := newDesk(t, nil)
	r.request("other", "a.test")
	r.request("other", "b.test")
	link := r.request("other", "c.test")
	queue := r.Press(r.Get("/staff/cases"), "Tick all", nil)
	r.request("other", "unseen.test")
	r.Post(link, url.Values{"message": {"This one is real."}})
	r.Want(r.Follow(r.Press(queue, "as spam", nil)), 200, "rejected as spam: 2.", "a hold or exclusions in force: 1.")
	r.wantListed("", "#3 #4")
}

func TestAnEnteredCaseIsDueFromTheDayItArrived(t *testing.T) {
	r := newDesk(t, nil)
	enter := func(daysAgo int) webtest.Reply {
		day := r.Clock.Now().UTC().AddDate(0, 0, -daysAgo).Format(time.DateOnly)
		return r.Press(r.Get("/staff/cases/new").Within("content"), "Save", url.Values{"urls": {"a.test"}, "received": {day}})
	}
	r.Want(enter(-3), 422, "day on which it arrived")
	enter(5)
	enter(0)
	r.wantListed("state=overdue", "#1")
}

func TestATrafficComplaintIsSettledOnItsOwnPage(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/busy": "x"})
	testbed.Must(t, r.Store.Frontier.Throttle(t.Context(), "a.test", nil, policy.Limits{DailyCap: 7}, audit.By{}))
	r.openCase(cases.Traffic, false, site.Site("a.test").Rule())
	r.Want(r.casePage(1), 200, "a.test/busy", "Wait between requests")
	r.Want(r.Press(r.casePage(1), "Reject", url.Values{"delay": {"90"}, "message": {"No."}}), 422, "set only by approving")
	r.Want(r.settle(1, "Approve", url.Values{"delay": {"90"}, "cap": {"50"}}), 200, "90 seconds", "<dd>7</dd>")
}

func TestASearchSaysWhereItStoppedAndGoesOnFromThere(t *testing.T) {
	r := newDesk(t, nil)
	r.Post(r.request("legal", "a.test/x"), url.Values{"message": {"From Jane"}})
	r.Post(r.request("legal", "b.test"), url.Values{"message": {"Also from Jane"}})
	testbed.Exec(t, r.StoreURL, `INSERT INTO cases (id, link, kind, reason, urgent, state, opened_at, due_at, entered_by, proof, seed)
		VALUES (10001, '', 'security', '', FALSE, 'open', 1, 1, '', '', '')`)
	r.wantListed("q=jane", "#2")
	first := r.Get("/staff/cases?q=jane")
	r.Want(first, 200, "back to case 2.")
	rest := r.Press(first, "Search older cases", nil)
	r.Want(rest, 200, "#1 ")
	testbed.Lacks(t, rest.Body, "#2 ", "back to case")
	for _, typed := range []string{"1", "a.test", "www.a.test/x"} {
		r.wantListed("q="+typed, "#1")
	}
}
