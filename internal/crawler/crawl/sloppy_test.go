package crawl_test

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
	"github.com/doorstep-bot/doorstep/store/pages"
)

func packedBy[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var packed bytes.Buffer
	writer := newWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

// replyRaw writes to the connection itself, and hangs up.
func (r *rig) replyRaw(route, response string) {
	r.Handle(route, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		testbed.Must(r, err)
		_, _ = io.WriteString(conn, response)
		_ = conn.Close()
	})
}

func TestSloppyButHarmlessResponsesAreRead(t *testing.T) {
	const (
		page = "<html><p>Grüße</p></html>\n"
		head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n"
	)
	packed, chunk := gzipped(page), fmt.Sprintf("\r\n%x\r\n%s\r\n", len(page), page)
	rawDeflate := func(w io.Writer) *flate.Writer { writer, _ := flate.NewWriter(w, 1); return writer }
	responses := map[string]string{
		"newline-after-gzip": head + "Content-Encoding: gzip\r\n\r\n" + packed + "\n",
		"two-members":        head + "Content-Encoding: gzip\r\n\r\n" + gzipped(page[:9]) + gzipped(page[9:]) + "junk after the stream",
		"no-checksum":        head + "Content-Encoding: gzip\r\n\r\n" + packed[:len(packed)-8],
		"gzip-twice":         head + "Content-Encoding: gzip, gzip\r\n\r\n" + gzipped(packed),
		"gzip-in-name-only":  head + "Content-Encoding: gzip\r\n\r\n" + page,
		"gzip-unannounced":   head + "\r\n" + packed,
		"no-encoding":        head + "Content-Encoding: UTF-8\r\n\r\n" + page,
		"zlib":               head + "Content-Encoding: deflate\r\n\r\n" + packedBy(zlib.NewWriter, page),
		"deflate":            head + "Content-Encoding: deflate\r\n\r\n" + packedBy(rawDeflate, page),
		"brotli":             head + "Content-Encoding: br\r\n\r\n" + packedBy(brotli.NewWriter, page),
		"length-too-long":    head + "Content-Length: 999\r\n\r\n" + page,
		"length-of-unpacked": head + "Content-Encoding: gzip\r\nContent-Length: 999\r\n\r\n" + packed,
		"length-no-number":   head + "Content-Length: unknown\r\n\r\n" + page,
		"no-last-chunk":      head + "Transfer-Encoding: chunked\r\n" + chunk,
		"chunked-twice":      head + "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n" + chunk + "0\r\n\r\n",
		"bad-header-lines":   "\r\n" + head + "no colon\r\nBad Name: x\r\nX-A: \x01\r\n\r\n" + page,
		"early-hints":        "HTTP/1.1 103 Early Hints\r\n\r\n" + head + "no colon\r\n\r\n" + page,
		"type-twice":         "HTTP/1.0 200\nContent-Type: text/plain, text/html charset=utf-8\n\n" + page,
		"type-unknown":       "HTTP/1.0 200\nContent-Type: */*\n\n" + page,
	}
	r := newRig(t)
	for name, response := range responses {
		r.replyRaw(name+".test/", response)
		r.Seed(name + ".test/")
	}
	r.replyRaw("cut.test/", head+"Content-Length: 999\r\n\r\n<html><p>Half of")
	r.replyRaw("spaced.test/", head+"X-Robots-Tag : max-snippet:9,\r\n noindex\r\n\r\n"+page)
	r.Seed("cut.test/", "spaced.test/")
	r.RunOnce()
	pages := r.Pages()
	for name := range responses {
		testbed.Equal(t, name, pages[name+".test/"].Text, "Grüße")
	}
	testbed.Equal(t, "kept pages", len(pages), len(responses))
}

func TestDirectivesAsOwnersWriteThem(t *testing.T) {
	r := newRig(t)
	for i, value := range []string{
		"noindex; max-image-preview:large", "noindex max-snippet:0", "unavailable-after: 2020-01-01, noindex", "nofollow\nnoindex",
		"unavailable_after: 2020-09-21T12:00:00+0100", "unavailable_after: Wed, 25 Jun 2010 15:00 GMT",
	} {
		r.Page(fmt.Sprint("a.test/", i), crawltest.Meta("robots", value)+"text")
	}
	r.Page("a.test/", "Whales sing. <span data-nosnippet>The <span>secret</span> ending.</span> They dive.", crawltest.Numbered("/%d", 6)...)
	r.Seed("a.test/")
	r.RunOnce()
	r.WantKept("a.test/")
	for _, word := range []string{"whales", "secret"} {
		results, err := r.Store.Pages.Search(t.Context(), pages.Query{Text: word, Limit: 1})
		testbed.Must(t, err)
		testbed.Equal(t, "snippet for "+word, results.Hits[0].Snippet, "Whales sing. They dive.")
	}
}

func TestAnUnchangedPageCanStillBeRestricted(t *testing.T) {
	r := newRig(t)
	r.Crawl.Keep = "pages"
	r.Reply("a.test/", 200, testbed.HTML("text"), `ETag: "1"`)
	r.Seed("a.test/")
	r.RunOnce()
	r.Reply("a.test/", 304, "", "X-Robots-Tag: noarchive, max-snippet:7")
	r.RunAfter(31 * day)
	page := r.Pages()["a.test/"]
	testbed.Equal(t, "the page", fmt.Sprint(page.NoArchive, page.MaxSnippet, len(page.Response)), "true 7 0")
}

func TestLinksAreReadAsABrowserReadsThem(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/meta", `<meta http-equiv="refresh" content="0; /next?id=5">`)
	r.Reply("a.test/header", 200, testbed.HTML("wait"), "Refresh: 0;url=/by-header")
	r.Reply("a.test/later", 200, testbed.HTML("read me"), "Refresh: 30; /afterwards")
	r.Page("a.test/fallback", `<noscript><meta http-equiv="refresh" content="0; /plain"></noscript>content`)
	r.Reply("a.test/copy", 200, testbed.HTML("same"), `Link: </a,b.css>; rel=preload, </real>; title="x, y"; rel="canonical"`)
	r.Page("a.test/real", "same")
	r.Reply("a.test/latin", 200, testbed.HTML("old", "/\xe4?q=\xe4"), "Content-Type: text/html; charset=iso-8859-1")
	r.Page("a.test/streamed", `<main><!--$?--><template id="B:0"></template>Loading...<!--/$--></main><div hidden id="S:0">The article</div>`)
	r.Reply("a.test/late", 200, "<style>"+strings.Repeat("a{} ", 240)+"</style><meta charset=utf-8>Grüße", "Content-Type: text/html")
	r.Seed("a.test/meta", "a.test/header", "a.test/later", "a.test/fallback", "a.test/copy", "a.test/latin", "a.test/streamed", "a.test/late")
	r.RunOnce()
	testbed.Contains(t, r.Paths(), "/next?id=5", "/by-header", "/afterwards", "/plain", "/%C3%A4?q=%E4")
	testbed.Equal(t, "texts", r.Pages()["a.test/streamed"].Text+" "+r.Pages()["a.test/late"].Text, "The article Grüße")
	r.WantKept("a.test/later", "a.test/fallback", "a.test/real", "a.test/latin", "a.test/streamed", "a.test/late")
}

func TestFeedsAndSitemapsAsTheyAreServed(t *testing.T) {
	r := newRig(t)
	sitemap := func(path string) string { return "<urlset><url><loc>" + path + "</loc></url></urlset>" }
	r.Robots("a.test", "Sitemap: /map\nSitemap: /packed")
	r.Reply("a.test/map", 200, sitemap("/binary"), "Content-Type: binary/octet-stream")
	r.Reply("a.test/packed", 200, gzipped(sitemap("/unpacked"))+"\n", "Content-Type: application/x-download")
	r.Page("a.test/", "home", "/linked.xml", "/atom", "/rss")
	r.Reply("a.test/linked.xml", 200, sitemap("/by-name"), "Content-Type: application/octet-stream")
	r.Reply("a.test/atom", 200, `<feed xml:base="/blog/"><entry xml:base="2020/"><link href="post"/></entry><entry><link href="other"/></entry></feed>`,
		"Content-Type: application/atom+xml")
	r.Reply("a.test/rss", 200, "<rss><channel><item><title>a \x0b < b</title></p></item><item><guid>"+r.URL("a.test/guid?utm_source=rss")+"</guid></item>",
		"Content-Type: text/html")
	r.Seed("a.test/")
	r.RunOnce()
	testbed.Contains(t, r.Paths()+" ", "/binary ", "/unpacked ", "/by-name ", "/blog/2020/post ", "/blog/other ", "/guid ")
}
