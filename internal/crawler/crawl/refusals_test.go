package crawl

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const botCheck = `<!doctype html><title>Just a moment...</title><script>window._cf_chl_opt={}</script>Checking your browser`

var waysToRefuse = map[string]func(r *rig, route string){
	"403":               func(r *rig, route string) { r.Reply(route, 403, "no") },
	"401":               func(r *rig, route string) { r.Reply(route, 401, "no") },
	"202":               func(r *rig, route string) { r.Reply(route, 202, "<html>wait</html>") },
	"405 with a header": func(r *rig, route string) { r.Reply(route, 405, "", "X-Amzn-Waf-Action: captcha") },
	"200 with a check":  func(r *rig, route string) { r.Reply(route, 200, botCheck) },
	"a sign-in page":    func(r *rig, route string) { r.Redirect(route, "/login?next=x") },
}

func numbered(format string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

func TestPromiseRefusals(t *testing.T) {
	for name, refuse := range waysToRefuse {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Robots("a.test", "")
			refuse(r, "a.test/*")
			r.seed(numbered("a.test/p%d", 20)...)
			r.run()
			testbed.Equal(t, "robots.txt and the run", len(r.Requests()), 6)
			r.wantNextAfter(5 * time.Minute)
			r.wantNextAfter(15 * time.Minute)
			testbed.Equal(t, "requests after two rests", len(r.Requests()), 8)
			r.Page("a.test/*", "open again")
			r.runAfter(2 * time.Hour)
			r.wantKept(numbered("a.test/p%d", 20)...)
		})
	}
}

func TestARefusedPageStaysUntilItIsPlainlyPrivate(t *testing.T) {
	r := newRig(t)
	r.Handle("a.test/*", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, testbed.HTML(fmt.Sprint(len(r.Requests())), "/private"))
	})
	r.seed("a.test/")
	r.run()
	r.Reply("a.test/private", 403, "")
	r.runAfter(31 * day)
	r.wantKept("a.test/", "a.test/private")
	r.runAfter(61 * day)
	r.wantKept("a.test/")
}

func TestAClosedFolderDoesNotRestItsSite(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "home", append(numbered("/members/%d", 10), numbered("/open/%d", 10)...)...)
	r.Page("a.test/*", "open")
	for _, route := range numbered("a.test/members/%d", 10) {
		r.Reply(route, 403, "")
	}
	r.seed("a.test/")
	r.run()
	testbed.Equal(t, "kept pages", len(r.pages()), 11)
}

func TestABotCheckIsNoRobotsTxt(t *testing.T) {
	for name, refuse := range waysToRefuse {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			refuse(r, "a.test/robots.txt")
			r.seed("a.test/")
			r.run()
			r.wantAsked("a.test", "/robots.txt")
		})
	}
}

func TestPagesAboutSigningInAreNoRefusals(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "")
	r.Page("a.test/*", "text")
	for _, name := range numbered("/docs/auth/%d", 6) {
		r.Redirect("a.test"+name, name+"/")
		r.seed("a.test" + name)
	}
	r.run()
	r.wantKept(numbered("a.test/docs/auth/%d/", 6)...)
}

func TestAPageOutlastsOneEmptyAnswer(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "text")
	r.seed("a.test/")
	r.run()
	r.Reply("a.test/", 200, "", "Content-Type: text/html")
	r.runAfter(31 * day)
	testbed.Equal(t, "the text", r.pages()["a.test/"].Text, "text")
	r.runAfter(31 * day)
	testbed.Equal(t, "the text after another", r.pages()["a.test/"].Text, "")
}
