//go:build slow

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAScriptOnAnotherSiteCanReadOnlyTheStatusAndTheBots(t *testing.T) {
	sameOnEitherEngine(t)
	s := deploy(t).serve()
	s.optOut("out.test")
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, testbed.HTML("A host's control panel"))
	}))
	defer elsewhere.Close()
	b := openBrowser(t)
	b.allowScripts(true)
	b.visit(elsewhere.URL)

	const asksForJSON = `{headers: {Accept: "application/json"}}`
	const sendsForm = `{method: "POST", body: new URLSearchParams("site=out.test&site=in.test")}`
	// Only this one has a preflight.
	const sendsJSON = `{method: "POST", headers: {"Content-Type": "application/json", "X-Tool": "1"}, body: '{"site":["out.test"]}'}`
	for _, c := range []struct{ path, options, want string }{
		{"/bots.json", `{}`, `200 {"opt_out_url"`},
		{"/status?site=out.test", asksForJSON, `200 {"site":"out.test","excluded":true`},
		{"/de/status?site=co.uk", asksForJSON, `422 {"errors"`},
		{"/status", sendsForm, `{"site":"in.test","excluded":false`},
		{"/de/status", sendsJSON, `200 {"sites":[{"site":"out.test","excluded":true`},
		{"/status", `{method: "POST"}`, `422 {"errors"`},
		{"/status?site=out.test", `{credentials: "include"}`, "blocked"},
		{"/", `{}`, "blocked"},
		{"/openapi.json", `{}`, "blocked"},
		{"/opt-out", sendsForm, "blocked"},
	} {
		script := `fetch(%q, %s).then(async answer => answer.status + " " + await answer.text(), () => "blocked")`
		testbed.Contains(t, inspect[string](b, fmt.Sprintf(script, s.url+c.path, c.options)), c.want)
	}
	testbed.Contains(t, s.get("/status?site=in.test", wantJSON).body, `"excluded":false`)
}
