package crawl_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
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

func TestPromiseRefusals(t *testing.T) {
	for name, refuse := range waysToRefuse {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Robots("a.test", "")
			refuse(r, "a.test/*")
			r.Seed(crawltest.Numbered("a.test/p%d", 20)...)
			r.RunOnce()
			testbed.Equal(t, "robots.txt and the run", len(r.Requests()), 6)
			r.WantNextAfter(5 * time.Minute)
			r.WantNextAfter(15 * time.Minute)
			testbed.Equal(t, "requests after two rests", len(r.Requests()), 8)
			r.Page("a.test/*", "open again")
			r.RunAfter(2 * time.Hour)
			r.WantKept(crawltest.Numbered("a.test/p%d", 20)...)
		})
	}
}

func TestARefusedPageStaysUntilItIsPlainlyPrivate(t *testing.T) {
	r := newRig(t)
	r.Handle("a.test/*", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, testbed.HTML(fmt.Sprint(len(r.Requests())), "/private"))
	})
	r.Seed("a.test/")
	r.RunOnce()
	r.Reply("a.test/private", 403, "")
	r.RunAfter(31 * day)
	r.WantKept("a.test/", "a.test/private")
	r.RunAfter(61 * day)
	r.WantKept("a.test/")
}

func TestAClosedFolderDoesNotRestItsSite(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "home", append(crawltest.Numbered("/members/%d", 10), crawltest.Numbered("/open/%d", 10)...)...)
	r.Page("a.test/*", "open")
	for _, route := range crawltest.Numbered("a.test/members/%d", 10) {
		r.Reply(route, 403, "")
	}
	r.Seed("a.test/")
	r.RunOnce()
	testbed.Equal(t, "kept pages", len(r.Pages()), 11)
}

func TestABotCheckIsNoRobotsTxt(t *testing.T) {
	for name, refuse := range waysToRefuse {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			refuse(r, "a.test/robots.txt")
			r.Seed("a.test/")
			r.RunOnce()
			r.WantAsked("a.test", "/robots.txt")
		})
	}
}

func TestPagesAboutSigningInAreNoRefusals(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "")
	r.Page("a.test/*", "text")
	for _, name := range crawltest.Numbered("/docs/auth/%d", 6) {
		r.Redirect("a.test"+name, name+"/")
		r.Seed("a.test" + name)
	}
	r.RunOnce()
	r.WantKept(crawltest.Numbered("a.test/docs/auth/%d/", 6)...)
}

func TestAPageOutlastsOneEmptyAnswer(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "text")
	r.Seed("a.test/")
	r.RunOnce()
	r.Reply("a.test/", 200, "", "Content-Type: text/html")
	r.RunAfter(31 * day)
	testbed.Equal(t, "the text", r.Pages()["a.test/"].Text, "text")
	r.RunAfter(31 * day)
	testbed.Equal(t, "the text after another", r.Pages()["a.test/"].Text, "")
}
