package crawl_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = io.WriteString(compressor, text)
	_ = compressor.Close()
	return packed.String()
}

func TestPromiseIdentity(t *testing.T) {
	r := newRig(t)
	r.Policy.Server.PublicURL, r.Policy.Bot.Version = "https://bot.example", "2.1"
	r.Redirect("a.test/", r.SecureURL("a.test/"))
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt / /robots.txt /")
	for _, request := range r.Requests() {
		testbed.Equal(t, "user agent", request.Header["User-Agent"], []string{"ExampleBot/2.1 (+https://bot.example)"})
	}
}

func TestPromiseGetOnly(t *testing.T) {
	r := newRig(t)
	r.Reply("a.test/", 200, testbed.HTML(`<form action="/form"></form><script src="/js">location="/scripted"</script><img src="/img">`,
		"/members", r.URL("user:secret@a.test/next")), "Set-Cookie: id=1")
	r.Redirect("a.test/members", "/users/sign_in?next=/members")
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt / /members /next")
	for _, request := range r.Requests() {
		testbed.Equal(t, "method", request.Method, http.MethodGet)
		testbed.Equal(t, "headers", slices.Sorted(maps.Keys(request.Header)), []string{"Accept", "Accept-Encoding", "User-Agent"})
	}
}

func TestPromiseScope(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "links", r.URL("www.a.test/w"), r.URL("shop.a.test/"), "/away")
	r.Redirect("a.test/away", r.URL("b.test/"))
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("www.a.test", "/robots.txt /w")
	testbed.Equal(t, "requests outside the seeds", r.Paths("shop.a.test", "b.test"), "")
	r.Crawl.Scope = policy.ScopeWeb
	r.RunAfter(31 * day)
	testbed.Equal(t, "requests on the open web", len(r.Requests("shop.a.test", "b.test")), 4)
	r.Crawl.Scope = policy.ScopeSeeds
	r.RunAfter(200 * day)
	testbed.Equal(t, "requests after narrowing again", len(r.Requests("shop.a.test", "b.test")), 4)
}

// Field fault trap-calendar.
func TestPromiseDepth(t *testing.T) {
	r := newRig(t)
	r.Crawl.MaxDepth = 3
	r.Handle("*", func(w http.ResponseWriter, request *http.Request) {
		year, _ := strconv.Atoi(request.URL.Query().Get("year"))
		_, _ = io.WriteString(w, testbed.HTML("calendar", fmt.Sprint("/cal?year=", year+1), "/about"))
	})
	r.Seed("a.test/")
	r.SeedWith(frontier.Seed{URL: r.Address("b.test/"), MaxDepth: 0})
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt / /cal?year=1 /about /cal?year=2 /cal?year=3")
	r.WantAsked("b.test", "/robots.txt /")
}

func TestPromiseRedirects(t *testing.T) {
	r := newRig(t)
	for i := range 9 {
		r.Redirect(fmt.Sprint("a.test/", i), fmt.Sprint("/", i+1))
	}
	r.Seed("a.test/0")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /0 /1 /2 /3 /4 /5")
}

// Field fault trap-repeating-path.
func TestPromiseTraps(t *testing.T) {
	r := newRig(t)
	r.Crawl.MaxDepth, r.Crawl.MaxURLsPerSite = 100, 25
	r.Handle("loop.test/*", func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, testbed.HTML(request.URL.Path, "x/y/"))
	})
	r.Endless("wide.test")
	r.Seed("loop.test/", "wide.test/")
	r.RunOnce()
	r.WantAsked("loop.test", "/robots.txt / /x/y/ /x/y/x/y/ /x/y/x/y/x/y/")
	testbed.Equal(t, "robots.txt, the seed and the limit", len(r.Requests("wide.test")), 27)
}

func TestPromiseSize(t *testing.T) {
	r := newRig(t)
	r.Crawl.MaxPageBytes, r.Crawl.Timeout = 20_000, policy.Duration(time.Second)
	stream := func(pause time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			for _, err := io.WriteString(w, "<p>start "); err == nil && request.Context().Err() == nil; time.Sleep(pause) {
				_, _ = io.WriteString(w, "more ")
				err = http.NewResponseController(w).Flush()
			}
		}
	}
	r.Handle("a.test/endless", stream(0))
	r.Handle("b.test/trickle", stream(50*time.Millisecond))
	r.Reply("c.test/bomb", 200, gzipped("<p>start "+strings.Repeat("a ", 5<<20)), "Content-Encoding: gzip", "Content-Type: text/html")
	r.Seed("a.test/endless", "b.test/trickle", "c.test/bomb")
	r.RunOnce()
	r.WantKept("a.test/endless", "c.test/bomb")
	for route, page := range r.Pages() {
		if !strings.HasPrefix(page.Text, "start") || len(page.Text) > 20_000 || len(page.Text) < 19_000 {
			t.Errorf("%s: kept %d bytes", route, len(page.Text))
		}
	}
	testbed.Eventually(t, "the server to see each connection end", func() bool {
		return !slices.ContainsFunc(r.Requests(), func(request testbed.Request) bool { return request.End.IsZero() })
	})
}

// Field faults sitemap-gzip-mislabelled and feed-legacy-charset.
func TestPromiseSitemaps(t *testing.T) {
	r := newRig(t)
	r.Crawl.MaxSitemapBytes = 2000
	urlset := func(route string) string { return "<urlset><url><loc>" + r.URL(route) + "</loc></url></urlset>" }
	index := "<sitemapindex>"
	for _, name := range []string{"c.xml.gz", "a.xml.gz", "b.xml.gz", "list.txt"} {
		index += "<sitemap><loc>" + r.URL("a.test/"+name) + "</loc></sitemap>"
	}
	r.Robots("a.test", "Sitemap: "+r.URL("a.test/index.xml"))
	r.Reply("a.test/index.xml", 200, index+"</sitemapindex>", "Content-Type: application/xml")
	r.Reply("a.test/a.xml.gz", 200, gzipped(urlset("a.test/a")), "Content-Encoding: gzip", "Content-Type: application/gzip")
	r.Reply("a.test/b.xml.gz", 200, gzipped(urlset("a.test/b")))
	r.Reply("a.test/c.xml.gz", 200, gzipped(urlset("a.test/c"))[:40])
	r.Reply("a.test/list.txt", 200, r.URL("a.test/t")+strings.Repeat("\n", 2000)+r.URL("a.test/past-the-limit"))
	r.Page("a.test/", `<link rel="alternate" type="application/rss+xml" href="/feed">`)
	r.Reply("a.test/feed", 200, "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><rss><channel><title>Se\xf1al</title><item><link>/n1</link></item></channel></rss>", "Content-Type: text/html")
	r.Reply("b.test/seeded.txt", 200, r.URL("b.test/listed"))
	r.Seed("a.test/", "b.test/seeded.txt")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt / /index.xml /feed /c.xml.gz /a.xml.gz /b.xml.gz /list.txt /n1 /a /b /t")
	r.WantAsked("b.test", "/robots.txt /seeded.txt /listed")
}

func TestLongSitemapIsQueuedWhole(t *testing.T) {
	r := newRig(t)
	r.Crawl.DailyCap = 2
	var list strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&list, r.URL(fmt.Sprint("a.test/", i)))
	}
	r.Reply("a.test/list.txt", 200, list.String())
	r.Seed("a.test/list.txt")
	r.RunOnce()
	backlog, err := r.Store.Frontier.Backlog(t.Context())
	testbed.Must(t, err)
	testbed.Equal(t, "backlog", backlog, map[frontier.Wait]int{frontier.WaitCap: 1000})
}

func TestPromiseOtherFiles(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "files", "/report.pdf", "/source.tar.gz")
	r.Reply("a.test/report.pdf", 200, "%PDF", "Content-Type: application/pdf")
	r.Reply("a.test/source.tar.gz", 200, gzipped("source"))
	r.Seed("a.test/")
	testbed.Equal(t, "other files", r.RunOnce().Outcomes[frontier.OtherFile], 2)
	r.RunAfter(400 * day)
	r.WantAsked("a.test", "/robots.txt / /report.pdf /source.tar.gz /robots.txt /")
	r.WantKept("a.test/")
}

func TestBaseAndCanonicalLinks(t *testing.T) {
	r := newRig(t)
	r.Crawl.Scope = policy.ScopeWeb
	r.Page("a.test/", `<base href="/dir/">`, "first?copy", "real", "later?copy", "foreign")
	r.Page("a.test/dir/first", canonical("/dir/real")+"text")
	r.Page("a.test/dir/real", canonical("/dir/real")+"text")
	r.Page("a.test/dir/later", canonical("/dir/real")+"text")
	r.Page("a.test/dir/foreign", canonical(r.URL("b.test/"))+"text")
	r.Seed("a.test/")
	r.RunOnce()
	r.WantKept("a.test/", "a.test/dir/real", "a.test/dir/foreign")
	r.WantAsked("b.test", "")
}

func TestASeededSitemapMayRedirect(t *testing.T) {
	r := newRig(t)
	r.Redirect("a.test/list.txt", "/moved.txt")
	r.Reply("a.test/moved.txt", 200, r.URL("a.test/listed"))
	r.Seed("a.test/list.txt")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /list.txt /moved.txt /listed")
}

func TestAPassingNoticeDoesNotRetireAPage(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "home", "/page")
	r.Page("a.test/page", "text")
	r.Seed("a.test/")
	r.RunOnce()
	r.Reply("a.test/page", 200, "down for maintenance")
	r.RunAfter(31 * day)
	r.Page("a.test/page", "text")
	r.RunAfter(31 * day)
	r.WantKept("a.test/", "a.test/page")
}

func TestAListingIsReadInItsDeclaredEncoding(t *testing.T) {
	r := newRig(t)
	const latin1 = "Content-Type: text/xml; charset=iso-8859-1"
	r.Reply("a.test/by-header.xml", 200, "<urlset><loc>/caf\xe9</loc></urlset>", latin1)
	r.Reply("a.test/by-file.xml", 200, "<?xml version='1.0' encoding='koi8-r'?><urlset><loc>/\xc4\xc1</loc></urlset>", latin1)
	r.Reply("a.test/utf-8.xml", 200, `<?xml version="1.0" encoding="UTF-8"?><urlset><loc>/señal</loc></urlset>`, latin1)
	r.Reply("a.test/unknown.xml", 200, "<?xml version='1.0' encoding='ANSI'?><urlset><loc>/th\xe9</loc></urlset>", latin1)
	r.Seed("a.test/by-header.xml", "a.test/by-file.xml", "a.test/utf-8.xml", "a.test/unknown.xml")
	r.RunOnce()
	testbed.Contains(t, r.Paths()+" ", "/caf%C3%A9 ", "/%D0%B4%D0%B0 ", "/se%C3%B1al ", "/th%C3%A9 ")
}

func TestACharsetCountsInASecondContentType(t *testing.T) {
	r := newRig(t)
	r.replyRaw("a.test/", "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n"+
		"Content-Type: text/html; charset=windows-1251\r\n\r\n<html><p>\xe4\xe0</html>")
	r.Seed("a.test/")
	r.RunOnce()
	testbed.Equal(t, "text", r.Pages()["a.test/"].Text, "да")
}
