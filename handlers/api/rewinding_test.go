package api

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

func (r *rig) cursorOf(target string, headers ...string) string {
	r.Helper()
	answer := r.call(http.MethodGet, target, "", headers...)
	r.Want(answer, 200)
	return decode[struct{ Cursor string }](r.T, answer.Body).Cursor
}

func (r *rig) acknowledge(cursor string, headers ...string) webtest.Reply {
	r.Helper()
	return r.call(http.MethodPost, "/exclusions/ack", `{"cursor":"`+cursor+`"}`, headers...)
}

func (r *rig) excludeSites(names ...site.Site) {
	for _, name := range names {
		r.exclude(exclusion.FromStaff, name.Rule())
	}
}

func TestACursorDoesNotOutliveTheChangeThatItFollows(t *testing.T) {
	r := newRig(t)
	token, err := r.Store.Accounts.CreateToken(t.Context(), "bot", r.Front.Config.Bot.Name, accounts.Grants, audit.By{})
	testbed.Must(t, err)
	ofBot := "Authorization: Bearer " + string(token)
	r.excludeSites("before.test")
	early, earlyOfBot := r.cursorOf("/exclusions"), r.cursorOf("/exclusions", ofBot)
	rewind := testbed.Checkpoint(t, r.StoreURL)
	r.excludeSites("lost.test", "alike.test")
	lost := map[string]string{r.cursorOf("/exclusions"): r.bearer, r.cursorOf("/exclusions", ofBot): ofBot}
	lost[r.get("/exclusions/export").Header.Get("Doorstep-Cursor")] = r.bearer

	rewind()
	for _, next := range []site.Site{"missed.test", "alike.test", "beyond.test"} {
		r.excludeSites(next)
		for cursor, bearer := range lost {
			r.Want(r.call(http.MethodGet, "/exclusions?after="+cursor, "", bearer), 410, "start_again")
			r.Want(r.acknowledge(cursor, bearer), 410, "start_again")
		}
	}
	testbed.Equal(t, "acknowledgements", testbed.Count(t, r.StoreURL, `SELECT count(acked_at) FROM tokens`), 0)
	r.Want(r.get("/exclusions?after="+early), 200, "missed.test")
	r.Want(r.call(http.MethodGet, "/exclusions?after="+earlyOfBot, "", ofBot), 200, "missed.test")
	r.Want(r.acknowledge(early), 204)
}

func TestAWaitingCallNoticesARewinding(t *testing.T) {
	r := newRig(t)
	rewind := testbed.Checkpoint(t, r.StoreURL)
	r.excludeSites("lost.test")
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/": "lost"})
	var waiting sync.WaitGroup
	for _, feed := range []string{"/exclusions", "/pages"} {
		target := Prefix + feed + "?wait=5&after=" + r.cursorOf(feed)
		waiting.Go(func() {
			if status := r.Get(target, r.bearer).Status; status != 410 {
				t.Errorf("%s: status %d", feed, status)
			}
		})
	}
	time.Sleep(pollInterval)
	rewind()
	waiting.Wait()
}

func TestAPageCursorDoesNotOutliveWhatItHasRead(t *testing.T) {
	r := newRig(t)
	store := func(address, text string) { testbed.StorePages(t, r.Store, "", map[string]string{address: text}) }
	for _, address := range []string{"a.test/", "b.test/", "c.test/", "d.test/"} {
		store(address, "first")
	}
	earlyAndPartial, early := r.cursorOf("/pages?limit=1"), r.cursorOf("/pages")
	rewind := testbed.Checkpoint(t, r.StoreURL)
	r.excludeSites("b.test")
	testbed.Must(t, r.Store.ReviewQueue(t.Context()))
	// This one passes over b.test, which has moved to the end of the feed.
	partial := r.cursorOf("/pages?limit=1&after=" + earlyAndPartial)
	lost := r.cursorOf("/pages?after=" + early)

	rewind()
	store("e.test/", "missed")
	store("f.test/", "beyond")
	r.Want(r.get("/pages?after="+early), 200, "missed")
	r.Want(r.get("/pages?after="+earlyAndPartial), 200, "b.test")
	r.Want(r.get("/pages?after="+lost), 410, "start_again")
	r.Want(r.get("/pages?after="+partial), 410, "start_again")
}

func TestACursorOfCasesDoesNotOutliveItsCase(t *testing.T) {
	r := newRig(t)
	open := func() {
		_, _, err := testbed.OpenCase(t.Context(), r.Store, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{site.Site("a.test").Rule()}}, time.Hour)
		testbed.Must(t, err)
	}
	open()
	early := r.cursorOf("/cases")
	rewind := testbed.Checkpoint(t, r.StoreURL)
	open()
	lost := r.cursorOf("/cases")
	rewind()
	open()
	r.Want(r.get("/cases?after="+early), 200, `"id":`)
	r.Want(r.get("/cases?after="+lost), 410, "start_again")
}
