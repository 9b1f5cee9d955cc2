package api

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store"
)

func (r *rig) openCase(kind store.CaseKind, targets ...site.Rule) {
	_, _, err := r.Store.OpenCase(r.Context(), store.Request{Kind: kind, Targets: targets, Details: "their words"}, policy.Day)
	testbed.Must(r, err)
}

func (r *rig) decide(id int, decision string, revision int, more string) webtest.Reply {
	r.Helper()
	return r.call(http.MethodPost, fmt.Sprint("/cases/", id, "/decision"), fmt.Sprintf(`{"decision":%q,"revision":%d%s}`, decision, revision, more))
}

func TestCasesArePagedWhileTheyAreDecided(t *testing.T) {
	r := newRig(t)
	for range 5 {
		r.openCase(store.Impostor)
	}
	var seen []int64
	for page := (caseList{More: true}); page.More; {
		page = decode[caseList](t, r.get("/cases?state=open&limit=2&after="+page.Cursor).Body)
		for _, k := range page.Cases {
			seen = append(seen, k.ID)
			r.Want(r.decide(int(k.ID), "reject", k.Revision, `,"message":"No."`), 200, `"state":"rejected"`)
		}
	}
	testbed.Equal(t, "cases", seen, []int64{1, 2, 3, 4, 5})
	r.Want(r.get("/cases"), 200, `"cases":[]`)
	r.Want(r.get("/cases?state=closed"), 422, "state must be")
	r.Want(r.get("/cases/6"), 404)
}

func TestAnOutsideDeskDecidesAndUndoes(t *testing.T) {
	r := newRig(t)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/x": "same", "a.test/print": "same", "b.test/mirror": "same"})
	r.openCase(store.Takedown, site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/x"})
	r.Want(r.get("/cases/1"), 200, "their words", `{"target":"a.test/print","likeness":"text","ticked":true},{"target":"b.test/mirror","likeness":"text","ticked":false}`)
	r.Want(r.call(http.MethodPost, "/cases/1/decision", `{"decision":"approve"}`), 422, "revision must be")
	r.Want(r.decide(1, "ask", 0, ""), 422, "needs a message")
	r.Want(r.decide(1, "undo", 0, ""), 409, "undecided")
	r.Want(r.decide(1, "ask", 0, `,"message":"Why?"`), 200, `"state":"waiting","revision":1`)
	r.Want(r.decide(1, "approve", 0, ""), 409, "stale_revision")
	r.Want(r.decide(1, "approve", 1, ""), 200, `"state":"approved","revision":2`)
	r.Want(r.decide(1, "approve", 1, ""), 409)
	r.Want(r.get("/check?url=https://a.test/print"), 200, `"excluded":true`)
	r.Want(r.get("/check?url=https://b.test/mirror"), 200, `"excluded":false`)
	r.Want(r.decide(1, "undo", 2, ""), 200, `"state":"open"`)
	r.Want(r.get("/check?url=https://a.test/print"), 200, `"excluded":false`)
	r.Want(r.decide(1, "approve", 3, ""), 200)
	r.Clock.Advance(15 * time.Minute)
	r.Want(r.decide(1, "undo", 4, ""), 409, "undo_over")
}

func TestAnOutsideDeskLiftsOnlyWithProof(t *testing.T) {
	r := newRig(t)
	r.exclude(store.FromForm, site.Site("a.test").Rule())
	r.openCase(store.LiftOptOut, site.Site("a.test").Rule())
	r.Want(r.decide(1, "approve", 0, ""), 422, "no DNS record")
	r.Want(r.decide(1, "approve", 0, `,"proof":"saw the file"`), 200)
	r.Want(r.get("/check?url=https://a.test/"), 200, `"excluded":false`)
}
