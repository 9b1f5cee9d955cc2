package handlers

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store/policies"
)

func TestTheConfirmationLeadsAnOwnerToDeleting(t *testing.T) {
	r := newRig(t, nil)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/1": "one", "a.test/2": "two"})
	confirmation := r.Follow(r.OptOut("a.test"))
	r.WantText(confirmation, 200, "are hidden", "deletes nothing", "brings them back")
	r.Want(r.Get("/"), 200, "that deletes nothing", "7 days later")
	r.Clock.Advance(30 * policy.Day)
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	testbed.Equal(t, "pages a month later", r.Count("pages"), 2)

	start := r.Press(confirmation, "Have them deleted", nil)
	proving := r.Follow(r.Press(start, "Get my private link", nil))
	r.DNS.SetTexts("_doorstep.a.test", regexp.MustCompile(`doorstep-verification=\S+`).FindString(proving.Text()))
	proved := r.Follow(r.Press(proving, "Check now", nil))
	warning := r.Press(proved, "Delete the stored pages", nil)
	r.WantText(warning, 422, "will be deleted: 2")
	deleting := r.Press(warning, "Exclude and delete", nil)
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	r.WantText(r.Follow(deleting), 200, "Stored pages deleted: 2")
	testbed.Equal(t, "pages", r.Count("pages"), 0)
	wantTraces(t, r.Follow(deleting))
}

// wantTraces checks that a page admits what PostgreSQL leaves behind, and says nothing of that on SQLite.
func wantTraces(t *testing.T, page webtest.Reply) {
	t.Helper()
	testbed.Equal(t, "traces are admitted", strings.Contains(page.Text(), "traces can stay"), testbed.OnPostgres())
}

func TestARequesterIsToldWhatDeletingLeavesBehind(t *testing.T) {
	r := newRig(t, nil)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/1": "one"})
	wantTraces(t, r.Get("/takedown"))
	request := cases.Request{Kind: cases.Takedown, Reason: "privacy", Targets: []site.Rule{site.Site("a.test").Rule()}}
	id, link, err := testbed.OpenCase(t.Context(), r.Store, request, policy.Day)
	testbed.Must(t, err)
	testbed.Must(t, r.Store.Cases.Decide(t.Context(), id, cases.Decision{Approve: true}, audit.By{Actor: "staff"}))
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	page := r.Get("/case/" + string(link))
	r.WantText(page, 200, "1 stored page was deleted")
	wantTraces(t, page)
	testbed.Lacks(t, r.Get("/status?site=a.test").Text(), "7 days")
}

func TestAnOptOutWithADateOfDeletionStillSaysSo(t *testing.T) {
	r := newRig(t, nil)
	r.OptOut("a.test")
	date := r.Store.Now().Add(3 * policy.Day)
	testbed.Exec(t, r.StoreURL, fmt.Sprint(`UPDATE exclusions SET grace_end = `, date.UnixMilli()))
	page := r.Get("/status?site=a.test")
	r.WantText(page, 200, "date of deletion", date.Format("2 January 2006"))
	testbed.Lacks(t, page.Text(), "deletes nothing")
	r.Want(r.Get("/status?site=a.test", wantJSON), 200, `"delete_at":"`+date.Format(time.DateOnly))
	r.Clock.Advance(4 * policy.Day)
	r.WantText(r.Get("/status?site=a.test"), 200, "date of deletion, which has passed")
}

func TestTheChangeLogKeepsWhatWasPromisedOfOptOuts(t *testing.T) {
	r := newRig(t, nil)
	testbed.Exec(t, r.StoreURL, `UPDATE policies SET opt_outs_deleted = TRUE`)
	for range 2 {
		testbed.Must(t, r.Store.Publish(t.Context(), r.Front.Config.Policy(), policies.ByServe))
	}
	testbed.Must(t, r.Front.Refresh(t.Context()))
	testbed.Equal(t, "versions", r.Count("policies"), 2)
	r.WantText(r.Get("/changes"), 200, "that deletes nothing",
		"No longer promised of DoorstepBot: When a site opts out, the pages already read from it are hidden at once and deleted after 7 days.")
}

func TestNoBotBehindATunnelIsCalledStoppedInASection(t *testing.T) {
	for name, adjust := range map[string]func(*config.Config){
		"no bot is listed": nil,
		"one bot":          func(c *config.Config) { c.Bot.Promises = []string{"stop"} },
		"two bots": func(c *config.Config) {
			c.Bot.Promises = []string{"stop"}
			c.Bots = []policy.OtherBot{{Name: "OtherBot", Uses: c.Bot.Uses, Promises: []string{"stop"}}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, adjust)
			testbed.Must(t, r.Store.Accounts.NoteTunnelling(t.Context()))
			testbed.Must(t, r.Front.Refresh(t.Context()))
			confirmation := r.Follow(r.Post("/opt-out", url.Values{"site": {"a.test/anna b.test/bo"}, "scope": {"prefix"}}))
			lifting := r.Create("/report", "case_url", url.Values{"kind": {"lift"}, "urls": {"a.test/anna"}})
			for _, page := range []webtest.Reply{confirmation, r.Get("/status?site=a.test/anna"), r.Get(lifting)} {
				testbed.Lacks(t, page.Text(), "Stopped", "has stopped", "Addresses stopped", "has been excluded")
			}
			r.WantText(confirmation, 200, "Your opt-out is saved", "only stopped for whole sites")
			testbed.Lacks(t, r.Get("/status?site=a.test/anna", wantJSON).Body, `"excluded_from_section"`)
			owner := r.ProveInDNS("a.test")
			r.WantText(r.Get(owner), 200, "only stopped for whole sites")
			r.WantText(r.Follow(r.OptOut("c.test")), 200, "Crawling has stopped")
		})
	}
}
