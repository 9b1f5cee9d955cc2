package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/openapi"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

type rig struct {
	*webtest.Rig
	router   chi.Router
	document *openapi.Document
	bearer   string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Rig: webtest.New(t, nil)}
	r.router = New(t.Context(), r.Front)
	r.Serve(Prefix, r.router)
	r.document = r.Description(r.router)
	r.bearer = r.token("all", accounts.Grants...)
	return r
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	testbed.Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func (r *rig) token(name string, grants ...accounts.Grant) string {
	token, err := r.Store.Accounts.CreateToken(r.Context(), name, "", grants, audit.By{})
	testbed.Must(r, err)
	return "Authorization: Bearer " + string(token)
}

// call checks the request against the OpenAPI document, as Do checks the answer.
func (r *rig) call(method, target, body string, headers ...string) webtest.Reply {
	r.Helper()
	answer := r.Do(method, Prefix+target, body, append([]string{r.bearer}, headers...)...)
	address, _ := url.Parse(target)
	op, _ := r.document.Find(method, address.Path)
	op.CheckQuery(r, address.Query())
	if body != "" && answer.Status < 300 {
		r.document.CheckRequest(r, op, body)
	}
	return answer
}

func (r *rig) get(target string) webtest.Reply { return r.call(http.MethodGet, target, "") }

func (r *rig) exclude(source exclusion.Source, rules ...site.Rule) {
	if _, err := r.Store.Exclusions.Exclude(r.Context(), rules, usage.Everything, source, audit.By{}); err != nil {
		r.Error(err)
	}
}

func TestEveryRouteIsDescribedAndNeedsItsScope(t *testing.T) {
	r := newRig(t)
	tokens := map[accounts.Grant]string{}
	for _, grant := range accounts.Grants {
		tokens[grant] = r.token(string(grant), grant)
	}
	revoked := r.token("revoked", accounts.Grants...)
	testbed.Must(t, r.Store.Accounts.RevokeToken(t.Context(), "revoked", audit.By{}))
	r.document.CheckRoutes(t, r.router)
	for route, op := range r.document.Operations {
		if op.Path == "/openapi.json" {
			continue
		}
		method, path, needed := op.Method, strings.Replace(op.Path, "{site}", "a.test", 1), accounts.Grant(op.Security[0]["token"][0])
		r.Want(r.call(method, path, "", revoked), 401)
		r.Want(r.call(method, path, "", "Authorization: "), 401)
		for grant, bearer := range tokens {
			testbed.Equal(t, fmt.Sprint(route, " refuses ", grant), r.call(method, path, "", bearer).Status == 403, grant != needed)
		}
	}
}

const everyUse = `"uses":["search","ai-use","train-ai","archive","research"]`

func TestChangeFeed(t *testing.T) {
	r := newRig(t)
	rule := site.Site("a.test").Rule()
	r.exclude(exclusion.FromForm, rule)
	r.exclude(exclusion.FromStaff, rule)
	r.Want(r.get("/exclusions?limit=1"), 200, `{"changes":[{"op":"add","scope":"site","target":"a.test","time":"`, `"source":"form",`+everyUse+`}],"cursor":"1-`, `"more":true}`)
	r.Want(r.get("/exclusions?after="+r.cursorOf("/exclusions?limit=1")), 200, `{"changes":[],"cursor":"2-`, `"more":false}`)
	second := r.cursorOf("/exclusions")
	r.Want(r.get("/exclusions?after=2"), 410)
	r.Want(r.get("/exclusions?after=3"), 410)
	r.Want(r.get("/exclusions?after=x&wait=1"), 422)

	var lifting sync.WaitGroup
	lifting.Go(func() {
		time.Sleep(2 * pollInterval)
		if _, _, err := r.Store.Lift(t.Context(), exclusion.Lift{Rule: rule, Sources: exclusion.Sources}, audit.By{}); err != nil {
			t.Error(err)
		}
	})
	r.Want(r.get("/exclusions?wait=60&after="+second), 200, `{"changes":[{"op":"remove","scope":"site","target":"a.test","time":"`, `"source":"staff",`+everyUse+`}],"cursor":"4-`)
	lifting.Wait()
	r.Want(r.acknowledge(r.cursorOf("/exclusions")), 204)
	testbed.Equal(t, "acknowledged", testbed.Count(t, r.StoreURL, `SELECT acked FROM tokens`), 4)

	r.exclude(exclusion.FromStaff, rule, site.Rule{Scope: site.ScopeURL, Site: "b.test", Path: "/x"})
	export := r.get("/exclusions/export?format=squid")
	testbed.Equal(t, "export", []string{export.Body, export.Header.Get("Doorstep-Cursor"), export.Header.Get("Doorstep-Omitted")}, []string{"a.test\nwww.a.test\n", r.cursorOf("/exclusions"), "1 url"})
}

func TestSeedsAndScores(t *testing.T) {
	r := newRig(t)
	r.exclude(exclusion.FromForm, site.Site("out.test").Rule())
	r.Want(r.call(http.MethodPost, "/seeds", `{"seeds":[{"url":"http://a.test/"},{"url":"b.test","priority":10}]}`), 422, "seeds[1]: priority")
	r.Want(r.call(http.MethodPost, "/seeds", `{"seeds":[{"url":"http://a.test/","priority":3,"depth":0},{"url":"out.test"}]}`), 200,
		`{"added":1,"already_present":0,"excluded":["https://out.test/"]}`)
	r.Want(r.call(http.MethodPut, "/sites/www.a.test/score", `{"score":0.5}`), 204)
	testbed.Equal(t, "stored", testbed.Count(t, r.StoreURL, `SELECT count(*) FROM urls JOIN sites USING (site) WHERE urls.priority = 3 AND max_depth = 0 AND score = 0.5`), 1)
}

// mirror is a search engine behind the page feed.
type mirror struct {
	cursor string
	texts  map[string]string
}

func (m *mirror) catchUp(r *rig) []string {
	r.Helper()
	testbed.Must(r, r.Store.ReviewQueue(r.Context()))
	for more := true; more; {
		page := decode[feedPage[pageChange]](r.T, r.get("/pages?limit=2&after="+m.cursor).Body)
		for _, change := range page.Changes {
			if delete(m.texts, change.URL); change.Op == "put" {
				m.texts[change.URL] = change.Page.Text
			}
		}
		m.cursor, more = page.Cursor, page.More
	}
	return slices.Sorted(maps.Values(m.texts))
}

func TestASearchEngineCanSitBehindThePageFeed(t *testing.T) {
	r, m := newRig(t), mirror{texts: map[string]string{}}
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/1": "a one", "a.test/2": "a two", "b.test/": "b one", "c.test/": "c"})
	testbed.Must(t, r.Store.Pages.IndexTexts(t.Context()))
	r.Want(r.get("/search?q=one&site=b.test&limit=5"), 200, `{"results":[{"url":"https://b.test/","title":"Title of /","snippet":"b one"`)
	r.Want(r.get("/search?q=on*&limit=1"), 200, `"more":true`)
	r.Want(r.get("/search?q=on*&offset=2"), 200, `{"results":[]}`)
	r.Want(r.get("/search?q=one&language=de"), 200, `{"results":[]}`)
	r.Want(r.get("/search?q=*"), 422)
	testbed.Equal(t, "at first", m.catchUp(r), []string{"a one", "a two", "b one", "c"})

	r.exclude(exclusion.FromForm, site.Site("a.test").Rule())
	testbed.Must(t, r.Store.ExcludeAsOwner(t.Context(), site.Site("b.test").Rule(), true))
	testbed.Must(t, testbed.Purge(t.Context(), r.Store))
	testbed.Equal(t, "after an opt-out and a deletion", m.catchUp(r), []string{"c"})
	_, _, err := r.Store.Lift(t.Context(), exclusion.Lift{Rule: site.Site("a.test").Rule(), Sources: exclusion.Sources}, audit.By{})
	testbed.Must(t, err)
	testbed.Equal(t, "after lifting", m.catchUp(r), []string{"a one", "a two", "c"})
	r.Clock.Advance(30 * policy.Day)
	r.Want(r.get("/pages?after="+m.cursor), 410)
}
