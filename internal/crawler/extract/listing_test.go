package extract

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed/shareddata"
)

// listed is all that a reading found.
type listed struct{ pages, sitemaps []string }

func readListing(body []byte, limit int64) (got listed, err error) {
	listing := Listing{Limit: limit}
	listing.Found = func(entry Entry) error {
		if entry.IsSitemap {
			got.sitemaps = append(got.sitemaps, entry.Address)
		} else {
			got.pages = append(got.pages, entry.Address)
		}
		return nil
	}
	err = listing.Read(bytes.NewReader(body))
	return got, err
}

func TestPublicSitemaps(t *testing.T) {
	type publicCase struct {
		File string
		URLs int `json:"expected_urls"`
	}
	for _, c := range shareddata.Cases[publicCase](t, "public/sitemaps.json") {
		got, err := readListing(shareddata.Read(t, "public/"+c.File), 1<<20)
		if err != nil || len(got.pages) != c.URLs {
			t.Errorf("%s: %q, %v", c.File, got.pages, err)
		}
	}
}

var listingCases = map[string]listed{
	"<br />\n<b>Warning</b>: x in <b>a.php</b><?xml version='1.0' encoding='nosuch'?><urlset><loc>/a?b&copy=1&amp;c</loc>": {pages: []string{"/a?b&copy=1&c"}},

	`<rss><item><guid>http://a/1</guid></item><item><guid isPermaLink="false">http://a/no</guid></item><item><guid>tag:7</guid>` +
		`<item><guid>http://a/id</guid><link>http://a/2</link><item><atom:link href="http://a/3"/></item>`: {pages: []string{"http://a/1", "http://a/2", "http://a/3"}},

	`<feed><entry><source><link href="/no"/></source><link rel="enclosure" href="/mp3"/><link type="application/pdf" href="/pdf"/>` +
		`<link rel="ALTERNATE" href="/1"/></entry><entry><id>http://a/2</id></entry></feed>`: {pages: []string{"/1", "http://a/2"}},

	"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><rss><channel><link>http://a/</link><item><link>http://a/se\xf1al</link></item></channel></rss>": {pages: []string{"http://a/señal"}},

	"\xff\xfe" + strings.Join(strings.Split("<urlset><loc>/1</loc>", ""), "\x00") + "\x00": {pages: []string{"/1"}},

	"\ufeff\n<sitemapindex><sitemap><loc><![CDATA[http://a/s]]></loc></sitemap></sitemapindex>": {sitemaps: []string{"http://a/s"}},
	"<urlset><url><loc>http://a/?x&y</loc></url><url><loc>http://a/cut":                         {pages: []string{"http://a/?x&y"}},
	"\ufeffhttp://a/1\r\n\r\nnote\r\nhttps://a/2":                                               {pages: []string{"http://a/1", "https://a/2"}},
}

func TestListings(t *testing.T) {
	for body, want := range listingCases {
		if got, err := readListing([]byte(body), 1<<20); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", body, got, err)
		}
	}
	for _, body := range []string{"", "<html><a href='http://a/'>", "<svg/>", "plain words"} {
		if _, err := readListing([]byte(body), 1<<20); err == nil {
			t.Errorf("%q was taken for a listing", body)
		}
	}
}

func TestCompressedListingStopsAtTheLimit(t *testing.T) {
	var bomb bytes.Buffer
	compressor := gzip.NewWriter(&bomb)
	_, _ = compressor.Write(bytes.Repeat([]byte("http://a/123456\n"), 100_000))
	_ = compressor.Close()
	if got, err := readListing(bomb.Bytes(), 60); err != nil || len(got.pages) != 3 {
		t.Errorf("%q, %v", got.pages, err)
	}
}

func TestOneFlawLosesNoOtherEntry(t *testing.T) {
	const size = 100 << 10
	for name, flaw := range map[string]string{
		"a control byte": "<title>a\x0bb\x00</title>", "bytes that are no UTF-8": "<title>caf\xe9</title>", "a bare bracket": "<title>a < b <3</title>",
		"an open tag": "<description><br><p></description>", "a stray end tag": "</p></div></channel>", "an open quote": `<x a="b>`,
		"open CDATA": "<title><![CDATA[a</title>", "an entity": "<title>&nosuch; &#0; &#x110000;</title>", "a cut tag": "<title",
		"an open comment": "<title>a <!-- b</title>", "an open part": "<source><image:image>", "a second declaration": `<?xml version="1.1"?>`, "deep nesting": strings.Repeat("<a>", 500),
		"many attributes": "<a " + strings.Repeat("a ", size) + ">", "a long name": "<" + strings.Repeat("a", size) + ">",
		"a long text": strings.Repeat("a", size), "a long comment": "<!--" + strings.Repeat("<url><loc>x</loc></url>", size/20) + "-->",
	} {
		for _, form := range []string{
			"<urlset><url><loc>/1</loc>%s</url><url><loc>/2</loc></url></urlset>",
			"<rss><channel><item><link>/1</link>%s</item><item><link>/2</link></item></channel></rss>",
			`<feed><entry><link href="/1"/>%s</entry><entry><link href="/2"/></entry></feed>`,
		} {
			if got, err := readListing(fmt.Appendf(nil, form, flaw), 1<<20); err != nil || !slices.Equal(got.pages, []string{"/1", "/2"}) {
				t.Errorf("%s in %s gives %.80q, %v", name, form, got.pages, err)
			}
		}
	}
}

func TestAFeedWithALongArticle(t *testing.T) {
	article := "<![CDATA[" + strings.Repeat("<p>Some words.</p>", 50_000) + "]]>"
	got, err := readListing([]byte("<rss><channel><item><description>"+article+"</description><link>http://a/1</link></item></channel></rss>"), 2<<20)
	if err != nil || !slices.Equal(got.pages, []string{"http://a/1"}) {
		t.Errorf("%+v, %v", got, err)
	}
}

func FuzzListing(f *testing.F) {
	for body := range listingCases {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		got, _ := readListing(body, 1<<16)
		if len(got.pages) > maxEntries || slices.Contains(got.pages, "") {
			t.Fatalf("%q", got.pages)
		}
	})
}
