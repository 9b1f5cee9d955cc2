//go:build slow

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestCrawlsARealDocumentationSite(t *testing.T) {
	const docs = "/usr/share/doc/python3/html" // Debian's python3-doc
	d := deploy(t)
	if _, err := os.Stat(docs); err != nil {
		lacking(t, "python3-doc")
	}
	address := freeAddress(t)
	d.nginx(address, fmt.Sprintf(`types { text/html html; } default_type application/octet-stream; gzip on;
		log_format brief '$status $request_uri $sent_http_content_type'; server { listen %s; root %s; access_log access.log brief; }`, address, docs))
	read := 0
	newLogLines := func() []string {
		log, err := os.ReadFile(filepath.Join(d.dir, "access.log"))
		testbed.Must(t, err)
		lines := strings.Split(strings.TrimSpace(string(log[read:])), "\n")
		read = len(log)
		return slices.Sorted(slices.Values(lines))
	}
	htmlIn := func(lines []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			return !strings.HasPrefix(line, "200 ") || !strings.HasSuffix(line, "text/html")
		})
	}
	_ = exec.Command(need(t, "wget"), "--no-proxy", "-q", "-r", "-l", "inf", "-P", t.TempDir(), "http://"+address+"/index.html").Run() // broken links make it exit 8
	theirs := htmlIn(newLogLines())

	d.set(map[string]string{"CRAWL_MIN_DELAY": "0s", "CRAWL_KEEP": "pages", "CRAWL_REVISIT": "1ms", "CRAWL_MIN_REVISIT": "1ms", "CRAWL_MAX_DEPTH": "50"})
	_, port, _ := net.SplitHostPort(address)
	d.run("crawl", "--once", "http://docs.test:"+port+"/index.html")
	ours := newLogLines()
	testbed.Equal(t, "HTML pages found", htmlIn(ours), theirs)
	testbed.Equal(t, "requests, without repeats", len(slices.Compact(slices.Clone(ours))), len(ours))
	t.Logf("%d pages", len(theirs))
	if len(theirs) < 400 {
		t.Errorf("only %d pages", len(theirs))
	}

	time.Sleep(10 * time.Millisecond)
	d.run("crawl", "--once")
	again := newLogLines()
	unchanged := slices.DeleteFunc(slices.Clone(again), func(line string) bool { return !strings.HasPrefix(line, "304 ") })
	testbed.Equal(t, "pages sent again, and 304s", []int{len(htmlIn(again)), len(unchanged)}, []int{0, len(theirs)})

	for query, page := range map[string]string{"json encoder decoder": "/library/json.html", "regular expression howto": "/howto/regex.html", "sqlite3 cursor": "/library/sqlite3.html"} {
		testbed.Contains(t, d.run("pages", "search", "--limit", "3", query), page)
	}
	testbed.Equal(t, "WARC", warcRecords(t, d.run("pages", "export", "--format", "warc")), map[string]int{"warcinfo": 1, "response": len(theirs)})
}
