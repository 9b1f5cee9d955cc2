package staff

import (
	"encoding/csv"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestASitesTimelineOutlivesItsCasesText(t *testing.T) {
	r := newDesk(t, map[string]string{"shop.a.test/1": "one", "shop.a.test/2": "two", "blog.a.test/": "three"})
	r.optOut("shop.a.test")
	r.Post("/staff/exclusions/lift", url.Values{"scope": {"site"}, "target": {"shop.a.test"}, "source": {"form"}, "why": {"a stranger's"}})
	r.Clock.Advance(time.Second) // events of one millisecond have no order
	r.request("privacy", "shop.a.test/secret-path")
	r.settle(1, "Reject", becauseOf)
	r.Clock.Advance(time.Second)
	r.openCase(cases.Traffic, false, site.Site("shop.a.test").Rule())
	r.settle(2, "Approve", url.Values{"delay": {"90"}})
	r.Clock.Advance(time.Second)
	r.request("legal", "a.test")
	r.request("legal", "*.a.test")
	r.settle(4, "Approve", nil)
	r.after(40 * policy.Day)
	testbed.Must(t, r.Store.Prune(t.Context(), 30*policy.Day))

	r.wantListed("site=shop.a.test&state=all", "#4 #2 #1")
	page := r.Get("/staff/sites/shop.a.test")
	testbed.Lacks(t, page.Body, "secret-path", "requester&#39;s words", "Case 3")
	var events []string
	for _, match := range regexp.MustCompile(`<td class="time">[^<]+</td><td>([^<]+)</td>`).FindAllStringSubmatch(page.Body, -1) {
		events = append(events, match[1])
	}
	slices.Reverse(events)
	testbed.Equal(t, "events", strings.Join(events, ", "),
		"Opted out, Lifted, Case received, Rejected, Case received, Approved, Set limits, Case received, Approved, Excluded, Pages deleted")
	r.Want(page, 200, "Pages: 2", "a stranger&#39;s", "delay 1m30s")
}

func TestTheAuditLogNamesSitesAndIsFilteredAndExported(t *testing.T) {
	r := newDesk(t, nil)
	r.request("legal", "a.test/secret-path")
	r.settle(1, "Reject", becauseOf)
	r.after(40 * policy.Day)
	r.Post("/staff/exclusions", url.Values{"targets": {"b.test"}, "scope": {"site"}, "why": {`=1+1; "x"`}})
	today := r.Clock.Now().UTC().Format(time.DateOnly)
	for query, want := range map[string]string{
		"site=https://www.a.test/": "reject a.test", "case=%231": "reject a.test", "action=exclude&actor=Admin": "exclude b.test",
		"action=exclude&actor=reviewer": "", "site=a.test&from=" + today: "", "site=b.test&to=" + today: "exclude b.test",
	} {
		rows, err := csv.NewReader(strings.NewReader(r.Get("/staff/audit/export?" + query).Body)).ReadAll()
		testbed.Must(t, err)
		var found []string
		for _, row := range rows[1:] {
			found = append(found, row[3], row[5])
		}
		testbed.Equal(t, query, strings.Join(found, " "), want)
	}
	r.Want(r.Get("/staff/audit/export"), 200, `"'=1+1; ""x"""`)
	r.Want(r.Get("/staff/audit?action=reject"), 200, `href="/staff/sites/a.test"`)
	r.Want(r.Get("/staff/audit?from=yesterday"), 422, "valid date")
}

func TestTheReportCountsOutcomesAndTimes(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/": "x"})
	from := r.Clock.Now().UTC().Format(time.DateOnly)
	for _, urls := range []string{"a.test", "b.test", "c.test", "d.test", "e.test", "f.test"} {
		r.request("legal", urls)
	}
	for id := range 3 {
		r.Clock.Advance(time.Duration(1+id*id) * time.Hour)
		r.settle(id+1, "Approve", nil)
	}
	r.settle(4, "Ask", becauseOf)
	r.Post("/staff/cases/spam", url.Values{"case": {"5:0"}})
	r.after(400 * policy.Day)
	r.request("legal", "later.test")
	period := "?from=" + from + "&to=" + r.Clock.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)
	testbed.Equal(t, "report", r.Get("/staff/report/export"+period).Body,
		"kind,reason,outcome,cases,appealed,pages_deleted,median_hours_to_decision,longest_hours_to_decision\n"+
			"takedown,legal,approved,3,0,1,3.00,8.00\ntakedown,legal,undecided,2,0,0,,\ntakedown,legal,spam,1,0,0,8.00,8.00\n")
	r.Want(r.Get("/staff/report"+period), 200, "Cases received: 6")
	r.Want(r.Get("/staff/report?from=2030-01-02&to=2030-01-01"), 422, "must not be before")
}

func TestALiftedBurstIsTracedFromEachOfItsSites(t *testing.T) {
	r := newDesk(t, nil)
	r.optOut("flood.test", "kept.test")
	r.Clock.Advance(time.Minute)
	r.Want(r.Get("/staff/exclusions/burst?from=2001-01-02T00:00&to=2001-01-01T00:00"), 422, "must not be before")
	r.Press(r.Get("/staff/exclusions/burst"), "Lift these", url.Values{"keep": {"kept.test"}, "why": {"a stranger did it"}})
	for _, path := range []string{"/staff/sites/", "/staff/audit?site="} {
		r.Want(r.Get(path+"flood.test"), 200, "a stranger did it")
		testbed.Lacks(t, r.Get(path+"kept.test").Body, "a stranger did it")
	}
}
