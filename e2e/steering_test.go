//go:build slow

package e2e

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func gzipMembers(t *testing.T, packed string) (members []string) {
	t.Helper()
	for source := bufio.NewReader(strings.NewReader(packed)); ; {
		reader, err := gzip.NewReader(source)
		if errors.Is(err, io.EOF) {
			return members
		}
		testbed.Must(t, err)
		reader.Multistream(false)
		member, err := io.ReadAll(reader)
		testbed.Must(t, err)
		members = append(members, string(member))
	}
}

func TestAnOperatorSteersAnArchiveFromTheCommandLine(t *testing.T) {
	d := deploy(t)
	d.set(map[string]string{"CRAWL_KEEP": "versions"})
	page := d.URL("a.test/docs/")
	d.Page("a.test/docs/", `<meta name=author content=Ann><meta name=date content=2020-01-02>first`, "/shop")
	d.Reply("b.test/", 403, "")
	d.run("seed", "add", page, "--within", "/docs")
	d.run("crawl", "--once", d.URL("b.test/"))
	testbed.Contains(t, d.run("seed", "add", page, "--within", page), "added 0, already present 1", "is next due on")
	testbed.Contains(t, d.run("seed", "list"), page+"\tkept\tpriority 0\twithin "+page)
	testbed.Contains(t, "\n"+d.run("why", page, d.URL("a.test/shop")), "\nkept "+page, "\n\ndropped ")
	testbed.Contains(t, d.run("status"), "stored pages: 1", "b.test: The site refused the request with 403.")
	testbed.Contains(t, d.run("sites", "--only", "failing", "--json"), `{"site":"b.test","queued":0,"stored":0,"failing":1`)

	d.Page("a.test/docs/", "second")
	d.run("recrawl", page)
	d.wantFailure(1, "not in the crawl", "recrawl", "--site", "c.test")
	testbed.Contains(t, d.run("status", "--json"), `{"queued":1,"pages":1,"paused":false`)
	d.run("crawl", "--once")
	testbed.Contains(t, d.run("pages", "export", "--all-versions", "--site", "a.test"), `"text":"first"`, `"author":"Ann","published_at":"2020-01-02T00:00:00Z"`, `"text":"second"`)
	testbed.Equal(t, "pages of the future", d.run("pages", "export", "--since", "2999-01-01"), "")
	d.wantFailure(2, "--since must be", "pages", "export", "--since", "01/02/2030")
	packed := d.run("pages", "export", "--all-versions", "--format", "warc.gz")
	testbed.Equal(t, "records", warcRecords(t, packed), map[string]int{"warcinfo": 1, "response": 2})
	members := gzipMembers(t, packed)
	testbed.Equal(t, "members", len(members), 3)
	testbed.Equal(t, "digests", len(regexp.MustCompile(`Digest: sha256:[0-9a-f]{64}\r\n`).FindAllString(strings.Join(members, ""), -1)), 5)

	testbed.Contains(t, d.run("seed", "remove", page, "--delete-pages"), "removed 1", "pages deleted: 1")
	d.wantFailure(1, "is not a seed", "seed", "remove", page)
	_, warning, _ := d.try("exclude", "import", d.write("empty.csv", ""))
	testbed.Contains(t, warning, "the file is empty")
}
