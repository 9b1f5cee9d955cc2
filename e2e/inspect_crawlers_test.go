//go:build slow

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// impoliteCrawl fetches a start page and its links, all at once if it can.
type impoliteCrawl func(p *inspectingProxy, start string, links []string)

var impoliteCrawls = map[string]impoliteCrawl{
	"wget": func(p *inspectingProxy, start string, _ []string) {
		p.runClient("wget", "-r", "-H", "-e", "robots=off", "--tries=1", "--ca-certificate="+p.authority, start)
	},
	"curl": func(p *inspectingProxy, start string, links []string) {
		p.runClient("curl", append([]string{"-sS", "--parallel", "--parallel-immediate", "--cacert", p.authority, start}, links...)...)
	},
	"Colly": func(p *inspectingProxy, start string, _ []string) {
		p.runClient("colly-crawl", "-ignore-robots", start)
	},
	"Scrapy": func(p *inspectingProxy, start string, _ []string) {
		spider, _ := filepath.Abs("../examples/scrapy_spider.py")
		p.runClient("scrapy", "runspider", spider, "-a", "start="+start,
			"-s", "ROBOTSTXT_OBEY=0", "-s", "CONCURRENT_REQUESTS_PER_DOMAIN=16", "-s", "DOWNLOAD_DELAY=0", "-s", "RETRY_ENABLED=0")
	},
	"Chromium": func(p *inspectingProxy, start string, _ []string) { p.openBrowser().visit(start) },
}

func TestImpoliteCrawlersKeepThePromises(t *testing.T) {
	t.Parallel()
	const crawlDelay, retryAfter = 500 * time.Millisecond, time.Second
	for name, crawl := range impoliteCrawls {
		t.Run(name, func(t *testing.T) {
			d := deploy(t)
			d.settings["CRAWL_BACKOFF"] = "100ms"
			p := d.serveInspecting("--no-crawl")
			p.optOut("out.test")
			d.takeDown(site.Rule{Scope: site.ScopeURL, Site: "a.test", Path: "/jane"})
			d.Page("*", "text")
			d.Robots("a.test", "User-agent: *\nDisallow: /private\nDisallow: /favicon.ico")
			d.Robots("slow.test", fmt.Sprint("User-agent: DoorstepBot\nCrawl-delay: ", crawlDelay.Seconds()))
			d.atFirstPage("busy.test", func(w http.ResponseWriter) {
				w.Header().Set("Retry-After", fmt.Sprint(retryAfter.Seconds()))
				w.WriteHeader(http.StatusTooManyRequests)
			})
			d.atFirstPage("late.test", func(http.ResponseWriter) { _, _ = send(http.MethodPost, p.url+"/opt-out", "site=late.test") })
			links := d.startPage("out.test/ a.test/jane a.test/private a.test/open slow.test/1 slow.test/2 busy.test/1 busy.test/2 late.test/1 late.test/2 late.test/3")

			crawl(p, d.SecureURL("a.test/"), links)

			testbed.Equal(t, "requests to the site that was out from the start", d.Paths("out.test"), "")
			testbed.Equal(t, "requests to the site that opted out at its first page", len(d.Requests("late.test")), 2)
			testbed.Equal(t, "requests beside a takedown and robots.txt", sorted(d.Paths("a.test")), "/ /open /robots.txt")
			d.wantGap(d.Requests("slow.test"), 3, crawlDelay)
			d.wantGap(d.Requests("busy.test")[1:], 2, retryAfter)
			for _, request := range d.Requests() {
				testbed.Equal(t, "user agent", request.Header.Get("User-Agent"), "DoorstepBot/1.0 (+"+p.url+")")
			}
			testbed.Contains(t, d.run("history", "out.test"), "last_refusal", "DoorstepBot")
		})
	}
}

func TestTheRecipesLoseNoPageToAPause(t *testing.T) {
	t.Parallel()
	spider, _ := filepath.Abs("../examples/scrapy_spider.py")
	for program, args := range map[string]func(p *inspectingProxy, start string) []string{
		"scrapy": func(_ *inspectingProxy, start string) []string {
			return []string{"runspider", spider, "-a", "start=" + start}
		},
		"wget": func(p *inspectingProxy, start string) []string {
			return []string{"-r", "--retry-on-http-error=429,503", "--retry-connrefused", "--waitretry=60", "--tries=100", "--ca-certificate=" + p.authority, start}
		},
	} {
		t.Run(program, func(t *testing.T) {
			d := deploy(t)
			p := d.serveInspecting("--no-crawl")
			d.Page("a.test/", "start", "/1", "/2", "/3")
			var staff sync.WaitGroup
			defer staff.Wait()
			// Whichever link comes first, two are left to refuse.
			d.atFirstPage("a.test", func(http.ResponseWriter) {
				d.run("pause")
				staff.Go(func() {
					testbed.Eventually(t, "a refusal", func() bool { return strings.Contains(d.run("history", "a.test"), "paused") })
					d.run("resume")
				})
			})

			p.runClient(program, args(p, d.SecureURL("a.test/"))...)

			testbed.Equal(t, "pages", strings.Join(slices.Compact(strings.Fields(sorted(d.Paths()))), " "), "/ /1 /2 /3 /robots.txt")
		})
	}
}

func (d *deployment) atFirstPage(host string, answer func(http.ResponseWriter)) {
	var once sync.Once
	d.Robots(host, "")
	d.Handle(host+"/*", func(w http.ResponseWriter, _ *http.Request) { once.Do(func() { answer(w) }) })
}

// startPage has each route as a link for crawlers, and as an image for a browser.
func (d *deployment) startPage(routes string) (links []string) {
	images := ""
	for route := range strings.FieldsSeq(routes) {
		links = append(links, d.SecureURL(route))
		images += fmt.Sprintf(`<img src="%s">`, d.SecureURL(route))
	}
	d.Page("a.test/", images, links...)
	return links
}

func (p *inspectingProxy) runClient(program string, args ...string) {
	client := exec.Command(need(p.t, program), args...)
	client.Dir, client.Env = p.dir, []string{"http_proxy=" + p.setting(), "https_proxy=" + p.setting(), "SSL_CERT_FILE=" + p.authority, "HOME=" + p.dir}
	output, _ := client.CombinedOutput() // refusals are errors to some
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("%s", output)
		}
	})
}

// openBrowser trusts the authority in a home folder of its own. Only the test's sites go to the proxy.
func (p *inspectingProxy) openBrowser() *browser {
	t, certificates := p.t, filepath.Join(p.dir, ".pki", "nssdb")
	testbed.Must(t, os.MkdirAll(certificates, 0o700))
	testbed.Must(t, exec.Command(need(t, "certutil"), "-d", "sql:"+certificates, "-A", "-t", "C,,", "-n", "doorstep", "-i", p.authority).Run())
	script := fmt.Sprintf(`function FindProxyForURL(url, host) { return dnsDomainIs(host, ".test") ? "PROXY %s" : "DIRECT" }`, p.address)
	b := openBrowserWith(t, chromedp.Env("HOME="+p.dir),
		chromedp.Flag("proxy-pac-url", "data:application/x-ns-proxy-autoconfig;base64,"+base64.StdEncoding.EncodeToString([]byte(script))))
	paused, challenged := chromedp.Events(b.ctx, fetch.RequestPaused), chromedp.Events(b.ctx, fetch.AuthRequired)
	login := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseProvideCredentials, Username: "crawler", Password: p.token}
	// These calls fail only once the browser has closed.
	go func() {
		for event := range paused {
			_, _ = chromedp.Call(b.ctx, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: event.RequestID})
		}
	}()
	go func() {
		for event := range challenged {
			_, _ = chromedp.Call(b.ctx, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: event.RequestID, AuthChallengeResponse: login})
		}
	}()
	_, err := chromedp.Call(b.ctx, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)})
	testbed.Must(t, err)
	return b
}
