package handlers

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/data/checker"
	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/bulklists"
)

const refusesAll = "v=doorstep1; refuse=all"

// checkLists does what serve does in the background.
func (r rig) checkLists() {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = checker.New(r.Store, r.Front.Resolver, r.Front.Log).Run(r.Context()) // it logs its failures
	}()
	r.Cleanup(func() { <-ended })
}

func (r rig) linkIn(answer webtest.Reply) string {
	r.Helper()
	r.Want(answer, 202)
	var links map[string]string
	testbed.Must(r, json.Unmarshal([]byte(answer.Body), &links))
	return strings.TrimPrefix(links["status_url"], r.Front.Frame.URL)
}

func (r rig) sendList(sites ...string) (link string) {
	r.Helper()
	return r.linkIn(r.Post("/opt-out/bulk", url.Values{"site": sites}, wantJSON))
}

func (r rig) upload(field string, contents ...string) webtest.Reply {
	r.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for _, content := range contents {
		part, _ := form.CreateFormFile(field, "sites.csv")
		fmt.Fprint(part, content)
	}
	testbed.Must(r, form.Close())
	return r.Do("POST", "/opt-out/bulk", body.String(), "Content-Type: "+form.FormDataContentType(), wantJSON)
}

// wantSites waits for the check, and compares each site's JSON.
func (r rig) wantSites(link string, want ...string) {
	r.Helper()
	var answer struct {
		Done  bool
		Sites []json.RawMessage
	}
	testbed.Eventually(r.T, "the check", func() bool {
		testbed.Must(r, json.Unmarshal([]byte(r.Get(link, wantJSON).Body), &answer))
		return answer.Done
	})
	var got []string
	for _, one := range answer.Sites {
		got = append(got, strings.ReplaceAll(string(one), `"`, ""))
	}
	testbed.Equal(r, "sites", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestAListStopsTheSitesThatHaveRecordsAndNoOthers(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.OptOutsPerHour = 2 })
	r.checkLists()
	r.DNS.SetTexts("_doorstep.own.test", refusesAll)
	r.DNS.SetAlias("_doorstep.alias.test", "_doorstep.own.test")
	r.DNS.SetTexts("_doorstep.parent.test", "v=doorstep1; refuse=train-ai; subdomains=yes")
	r.DNS.SetFailing("_doorstep.failing.test", true)
	r.Want(r.OptOut("form.test"), 303)

	link := r.sendList("nonsense\nown.test\nalias.test\na.parent.test\nb.parent.test\nsub.own.test\nfailing.test\nform.test\n" +
		"https://WWW.own.test/\n*.alias.test\nown.test/blog\n93.184.216.34\nanna@mail.test\n")
	r.wantSites(link,
		"{site:nonsense,state:invalid,cause:not_a_site,line:1}",
		"{site:own.test,state:stopped}",
		"{site:alias.test,state:stopped}",
		"{site:a.parent.test,state:stopped,uses:[train-ai],subdomains:true}",
		"{site:b.parent.test,state:stopped,uses:[train-ai],subdomains:true}",
		"{site:sub.own.test,state:no_record}",
		"{site:failing.test,state:no_record,unchecked:dns_failed}",
		"{site:form.test,state:no_record,refused_otherwise:[search,ai-use,train-ai,archive,research]}",
		"{site:own.test/blog,state:invalid,cause:has_path,line:11}",
		"{site:93.184.216.34,state:invalid,cause:ip_address,line:12}",
		"{site:…@mail.test,state:invalid,cause:email,line:13}")
	r.WantStopped("alias.test form.test own.test parent.test")
	testbed.Equal(t, "questions about a parent", r.DNS.Asked("_doorstep.parent.test"), 1)
	testbed.Equal(t, "in a burst", r.Count("burst_sites WHERE site <> 'form.test'"), 0)
	r.Want(r.OptOut("another.test"), 303)

	page := r.Get(link)
	r.WantText(page.Within("stopped"), 200, "a.parent.test Only:", "alias.test Its record refuses less")
	r.WantText(page.Within("unchecked"), 200, "failing.test DNS did not answer", "a list of just those")
	r.WantText(page.Within("no_record"), 200, "form.test Already refused")
	r.WantText(page.Within("records"), 200, "Only Doorstep reads it", "get deleted", "all the sites below")
	testbed.Equal(t, "headers", []string{page.Header.Get("Referrer-Policy"), page.Header.Get("Cache-Control"), page.Header.Get("X-Robots-Tag")},
		[]string{"no-referrer", "no-store", "noindex"})
	testbed.Equal(t, "zone file", r.Press(page, "Download all the lines", nil).Body,
		`_doorstep.alias.test. IN TXT "v=doorstep1; refuse=all; subdomains=yes"
_doorstep.sub.own.test. IN TXT "v=doorstep1; refuse=all"
_doorstep.failing.test. IN TXT "v=doorstep1; refuse=all"
_doorstep.form.test. IN TXT "v=doorstep1; refuse=all"
`)
}

func TestAListIsCheckedAgainAndGivesReceipts(t *testing.T) {
	r := newRig(t, nil)
	r.checkLists()
	link := r.linkIn(r.upload("file", "\ufeffOur sites\r\ndomain;uses\r\na.test;train-ai\r\n=cmd();\r\n"))
	r.wantSites(link, "{site:a.test,state:no_record}", "{site:=cmd(),state:invalid,cause:not_a_site,line:4}")
	page := r.Get(link)
	r.WantText(page, 200, `_doorstep.a.test. IN TXT "v=doorstep1; refuse=train-ai"`, "IN CNAME", "passed over: 1")

	r.DNS.SetTexts("_doorstep.a.test", "v=doorstep1; refuse=train-ai")
	r.Want(r.Press(page, "Check again", nil), 303)
	r.wantSites(link, "{site:a.test,state:stopped,uses:[train-ai]}", "{site:=cmd(),state:invalid,cause:not_a_site,line:4}")
	rows, err := csv.NewReader(strings.NewReader(r.Press(r.Get(link), "(CSV)", nil).Body)).ReadAll()
	testbed.Must(t, err)
	testbed.Equal(t, "rows", [][]string{rows[1][:3], rows[2][:3]}, [][]string{{"a.test", "stopped", "train-ai"}, {"'=cmd()", "invalid", ""}})
	r.WantText(r.Post("/receipt/check", url.Values{"receipt": {rows[1][8]}}), 200, "site: a.test")

	r.Clock.Advance(bulk.Life + 1e9)
	r.Want(r.Get(link), 404)
	testbed.Must(t, chores.Once(t.Context(), chores.OfStore(r.Store, false, bulk.Life)))
	testbed.Equal(t, "lists", r.Count("bulk_lists"), 0)
	r.WantStopped("a.test")
}

func TestAListIsTakenOverFromAProcessThatDied(t *testing.T) {
	r := newRig(t, nil)
	r.DNS.SetTexts("_doorstep.b.test", refusesAll)
	link := r.sendList("a.test", "b.test")
	turn, err := r.Store.BulkLists.Claim(t.Context(), bulk.MaxRows)
	testbed.Must(t, err)
	turn.Outcomes[0] = bulk.Answered
	testbed.Must(t, r.Store.BulkLists.Save(t.Context(), turn, turn.Progress))
	r.Want(r.Get(link, wantJSON), 200, `{"done":false,"total":2,"sites":[{"site":"a.test","state":"no_record"}]`)
	r.Want(r.Get(link+"/results.csv"), 409)

	r.Clock.Advance(bulklists.Lease)
	r.WantText(r.Get(link), 200, "We have checked 1 of 2")
	r.checkLists()
	r.wantSites(link, "{site:a.test,state:no_record}", "{site:b.test,state:stopped}")
	testbed.Equal(t, "questions about the first", r.DNS.Asked("_doorstep.a.test"), 0)
	err = r.Store.BulkLists.Save(t.Context(), turn, turn.Progress)
	testbed.Equal(t, "the old turn is over", errors.Is(err, store.ErrNotFound), true)
}

func TestOnlyFinishedListsMakeRoomForANewOne(t *testing.T) {
	r := newRig(t, nil)
	old := r.sendList("a.test")
	testbed.Exec(t, r.StoreURL, `UPDATE bulk_lists SET bytes = 134217728`)
	r.Want(r.upload("file", "b.test"), 503, `"code":"not_saved"`)
	testbed.Exec(t, r.StoreURL, `UPDATE bulk_lists SET busy_until = NULL`)
	r.Want(r.Get(r.sendList("b.test"), wantJSON), 200)
	r.Want(r.Get(old), 404)
}

func TestAListWhoseDNSIsSilentHoldsUpNoOther(t *testing.T) {
	r := newRig(t, nil)
	r.checkLists()
	release := r.DNS.Hold(t, "_doorstep.silent.test")
	r.DNS.SetTexts("_doorstep.a.test", refusesAll)
	silent := r.sendList("silent.test")
	r.wantSites(r.sendList("a.test"), "{site:a.test,state:stopped}")
	r.Want(r.Get(silent, wantJSON), 200, `"done":false`)
	release()
}

func TestAListComesInAnyKindOfBody(t *testing.T) {
	r := newRig(t, nil)
	many := make([]string, 1001) // more parts than net/http takes
	for i := range many {
		many[i] = fmt.Sprintf("s%d.test", i)
	}
	send := func(kind, body string) webtest.Reply {
		return r.Do("POST", "/opt-out/bulk", body, "Content-Type: "+kind, wantJSON)
	}
	for total, answer := range map[int]webtest.Reply{
		1001: r.upload("site", many...),
		2:    send("application/json", `{"site":["a.test","b.test"]}`),
		3:    send("application/json", `[{"url":"a.test"},{"url":"b.test"},{"url":"c.test"}]`),
		4:    send("text/csv", "domain\na.test\nb.test\nc.test\nd.test"),
		1:    send("application/x-www-form-urlencoded", strings.Repeat("site=&", bulk.MaxRows)+"site=a.test"),
	} {
		r.Want(r.Get(r.linkIn(answer), wantJSON), 200, fmt.Sprintf(`"total":%d,`, total))
	}
}

func TestAListPastALimitIsRefusedAndKept(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.ToolsPerHour = 1 })
	r.Want(r.upload("file", ""), 422, `"code":"empty"`)
	r.Want(r.upload("file", "PK\x03\x04\x00"), 422, `"code":"not_text"`)
	r.Want(r.upload("file", strings.Repeat("a", bulk.MaxBytes)), 413)
	r.Want(r.upload("file", strings.Repeat("x\n", bulk.MaxRows+1)), 422, `"code":"too_many"`)
	r.Want(r.upload("file", strings.Repeat(",", 500_000)+"a.test"), 422, `"code":"too_large"`)
	r.Want(r.Post("/opt-out/bulk", url.Values{"site": {"a.test"}, "subdomains": {"1"}}, wantJSON), 422, `"code":"unused_field"`)
	testbed.Equal(t, "lists", r.Count("bulk_lists"), 0)

	r.Want(r.Press(r.Get("/opt-out/bulk"), "Check the list", url.Values{"site": {"a.test"}}), 303)
	refused := r.Press(r.Get("/opt-out/bulk"), "Check the list", url.Values{"site": {"b.test\nc.test"}})
	r.Want(refused, 429)
	testbed.Equal(t, "the list", refused.Field("site"), "b.test\nc.test")
}

func TestTheFormPointsToTheListPastItsLimits(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Server.OptOutsPerHour = 1 })
	for status, typed := range map[int]string{422: strings.Repeat("a.test\n", 101), 429: "a.test b.test", 413: strings.Repeat("a.test\n", 10_000)} {
		r.Want(r.OptOut(typed, wantJSON), status, `"bulk_url":"`+r.Front.Frame.URL+`/opt-out/bulk"`)
		r.Want(r.OptOut(typed), status, `href="/opt-out/bulk"`)
	}
	testbed.Lacks(t, r.OptOut("nonsense").Body, "/opt-out/bulk")
	sent := r.Press(r.OptOut("a.test b.test"), "DNS records instead", nil)
	r.Want(r.Get(sent.Header.Get("Location"), wantJSON), 200, `"total":2,`)
}
