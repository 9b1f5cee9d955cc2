//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

// clientProgram is a small crawler that uses one client with its real library. It must
//
//   - fetch the http URLs that are its last arguments, $WORKERS at a time, and then end;
//   - connect to 127.0.0.1 for every name under .test, without looking it up;
//   - follow redirects, try again after a 503, and read robots.txt if its library can;
//   - go on after an error, and show the reason "paused" or "unavailable" in its output.
type clientProgram struct {
	name string
	// hasQueue is for one that waits while Doorstep is paused or down.
	hasQueue bool
	// command returns the program and its first arguments. It runs in the folder e2e.
	command func(d *deployment) []string
}

// testClients is called by each language's file, with its rows.
func testClients(t *testing.T, programs ...clientProgram) {
	sameOnEitherEngine(t)
	t.Parallel()
	for _, program := range programs {
		t.Run(program.name, func(t *testing.T) {
			r := startClientRig(t, program)
			r.wantOptOutsObeyed()
			r.wantDelaysKept()
			r.wantPauseAndOutageObeyed()
			r.wantReservationsObeyed()
			for _, request := range r.Requests() {
				testbed.Lacks(t, fmt.Sprint(request), r.token)
			}
		})
	}
}

type clientRig struct {
	*deployment
	program clientProgram
	args    []string
	server  *server
	store   *store.Store
	token   string
	// stopped has the time of the confirmation for each site that opted out during a request.
	stopped sync.Map
}

func startClientRig(t *testing.T, program clientProgram) *clientRig {
	r := &clientRig{deployment: deploy(t), program: program}
	r.args = program.command(r.deployment)
	// At an address of its own, no other test takes the port during the restart.
	r.settings["SERVER_LISTEN"] = "127.0.0.77:0"
	r.server = r.serve("--no-crawl")
	r.settings["SERVER_LISTEN"] = strings.TrimPrefix(r.server.url, "http://")
	r.token = strings.TrimSpace(r.run("token", "create", "crawler", "--scope", "check"))
	r.store = testbed.OpenStore(t, r.storeURL, time.Now)
	r.Page("*", "text")
	return r
}

func (r *clientRig) startFetching(workers int, routes ...string) *process {
	command := exec.CommandContext(r.Context(), r.args[0], r.args[1:]...)
	for _, route := range routes {
		command.Args = append(command.Args, r.URL(route))
	}
	command.Env = []string{
		"DOORSTEP_URL=" + r.server.url, "DOORSTEP_TOKEN=" + r.token, fmt.Sprint("WORKERS=", workers),
		"HOME=" + r.dir, "PATH=" + os.Getenv("PATH"),
	}
	p := launch(r.T, command)
	r.Cleanup(func() {
		testbed.Lacks(r, p.log(), r.token)
		if r.Failed() {
			r.Logf("the program said:\n%.4000s", p.log())
		}
	})
	return p
}

func (r *clientRig) awaitEnd(p *process) {
	r.Helper()
	select {
	case <-p.ended:
	case <-time.After(2 * time.Minute):
		r.Fatal("the program did not end")
	}
}

// onPage handles the nth request for one of a host's pages. Its robots.txt does not count.
func (r *clientRig) onPage(host string, nth int32, handle http.HandlerFunc) {
	var count atomic.Int32
	r.Handle(host+"/*", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if request.URL.Path != "/robots.txt" && count.Add(1) == nth {
			handle(w, request)
		}
	})
}

// optOutDuring has a host opt out while it answers the nth request for a page.
func (r *clientRig) optOutDuring(host string, nth int32, answer http.HandlerFunc) {
	r.onPage(host, nth, func(w http.ResponseWriter, request *http.Request) {
		confirmation, err := send(http.MethodPost, r.server.url+"/opt-out", "site="+host, wantJSON)
		if err == nil && confirmation.status == http.StatusOK {
			r.stopped.Store(host, time.Now())
		}
		answer(w, request)
	})
}

func (r *clientRig) stoppedAt(host string) time.Time {
	r.Helper()
	stored, _ := r.stopped.Load(host)
	moment, found := stored.(time.Time)
	if !found {
		r.Fatalf("the crawl did not get to %s: %.2000s", host, r.Paths())
	}
	return moment
}

// pagesOf counts a host's requests, apart from those for robots.txt.
func (r *clientRig) pagesOf(host string) int {
	return len(r.Requests(host)) - strings.Count(r.Paths(host), "/robots.txt")
}

func (r *clientRig) setOwnerSettings(name site.Site, settings policy.OwnerSettings) {
	testbed.Must(r, testbed.SetOwnerSettings(r.Context(), r.store, name, settings))
}

func answerWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func (r *clientRig) wantOptOutsObeyed() {
	r.server.optOut("out.test")
	r.run("exclude", "add", "--scope", "prefix", "part.test/private")
	r.setOwnerSettings("resting.test", policy.OwnerSettings{PausedUntil: time.Now().Add(policy.Day)})
	r.DNS.SetTexts("_doorstep.record.test", "v=doorstep1; refuse=all; subdomains=yes")
	r.Redirect("a.test/record", r.URL("blog.record.test/"))
	r.Redirect("a.test/out", r.URL("www.out.test/there"))
	r.Redirect("a.test/on", r.URL("led-to.test/"))
	r.Redirect("b.test/robots.txt", r.URL("out.test/robots.txt"))
	r.onPage("flaky.test", 1, answerWith(http.StatusServiceUnavailable))
	r.optOutDuring("queued.test", 1, answerWith(http.StatusOK))
	r.optOutDuring("retried.test", 1, answerWith(http.StatusServiceUnavailable))
	r.optOutDuring("moved.test", 1, http.RedirectHandler("/next", http.StatusFound).ServeHTTP)
	// Some libraries silently repeat a request when a connection that they have used before dies.
	r.optOutDuring("cut.test", 2, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })

	r.awaitEnd(r.startFetching(1, "out.test/", "a.test/out", "a.test/on", "b.test/", "flaky.test/", "resting.test/",
		"a.test/record", "record.test/",
		"part.test/%70rivate/1", "part.test/x/../private?a=b&c", "part.test/public",
		"queued.test/1", "queued.test/2", "queued.test/3", "retried.test/", "moved.test/", "cut.test/1", "cut.test/2",
		"long.test/?q="+strings.Repeat("long", 1500)))

	testbed.Equal(r, "requests to sites that were out or paused from the start", r.Paths("out.test", "www.out.test", "resting.test"), "")
	testbed.Equal(r, "requests to a site with a record", r.Paths("record.test", "blog.record.test"), "")
	for _, host := range []string{"queued.test", "retried.test", "moved.test", "cut.test"} {
		testbed.Equal(r, "requests after the opt-out of "+host, r.since(r.stoppedAt(host), host), 0)
	}
	for host, pages := range map[string]int{"led-to.test": 1, "flaky.test": 2, "part.test": 1, "long.test": 1} {
		testbed.Equal(r, "pages from "+host, r.pagesOf(host), pages)
	}
}

func (r *clientRig) wantDelaysKept() {
	const delay = 200 * time.Millisecond
	testbed.Must(r, r.store.Frontier.Throttle(r.Context(), "staff.test", nil, policy.Limits{Delay: delay}, audit.By{}))
	r.setOwnerSettings("owner.test", policy.OwnerSettings{Limits: policy.Limits{Delay: delay}})
	r.setOwnerSettings("waiting.test", policy.OwnerSettings{Limits: policy.Limits{Delay: 10 * delay}}) // time enough to opt out
	r.optOutDuring("waiting.test", 1, answerWith(http.StatusOK))

	r.awaitEnd(r.startFetching(12, "staff.test/1", "staff.test/2", "www.staff.test/3", "www.staff.test/4",
		"owner.test/1", "owner.test/2", "owner.test/3", "owner.test/4", "waiting.test/1", "waiting.test/2", "waiting.test/3", "waiting.test/4"))

	r.wantStopped("that had waited for their turn", r.stoppedAt("waiting.test"), "waiting.test")
	for _, host := range []string{"staff.test", "owner.test"} {
		requests := r.Requests(host, "www."+host)
		if r.pagesOf(host)+r.pagesOf("www."+host) != 4 {
			r.Fatalf("%s was asked for %s", host, r.Paths(host, "www."+host))
		}
		// The first request may have been slow to arrive, which shortens one gap.
		took := requests[len(requests)-1].Start.Sub(requests[0].Start)
		if took < time.Duration(len(requests)-2)*delay {
			r.Errorf("%s got %d requests in %s", host, len(requests), took)
		}
	}
}

func (r *clientRig) wantPauseAndOutageObeyed() {
	routes := []string{"later.test/1", "later.test/2", "later.test/3"}
	first := r.server
	r.onPage("later.test", 1, func(http.ResponseWriter, *http.Request) { first.kill() })
	r.run("pause")
	p := r.startFetching(1, routes...)
	p.await(r.T, "paused")
	if !r.program.hasQueue {
		r.awaitEnd(p)
	}
	testbed.Equal(r, "requests during the pause", r.Paths("later.test"), "")

	r.run("resume")
	if !r.program.hasQueue {
		p = r.startFetching(1, routes...)
		r.awaitEnd(p)
	}
	p.await(r.T, "unavailable")
	testbed.Equal(r, "pages until Doorstep went down", r.pagesOf("later.test"), 1)
	if !r.program.hasQueue {
		return
	}

	r.server = r.serve("--no-crawl")
	r.awaitEnd(p)
	testbed.Equal(r, "pages once Doorstep was back", r.pagesOf("later.test"), len(routes))
}

// wantReservationsObeyed starts a server whose bot trains, so that it reads the files itself.
func (r *clientRig) wantReservationsObeyed() {
	if r.program.hasQueue {
		r.server.kill()
	}
	r.settings["BOT_USES"] = "train-ai"
	r.server = r.serve("--no-crawl")
	r.Reply("kept.test/.well-known/tdmrep.json", http.StatusOK, `[{"location":"/essays","tdm-reservation":1}]`)
	r.Redirect("kept.test/news", "/essays/2")

	r.awaitEnd(r.startFetching(1, "kept.test/essays/1", "kept.test/news"))

	testbed.Contains(r, r.Paths("kept.test"), "/news")
	testbed.Lacks(r, r.Paths("kept.test"), "/essays")
}
