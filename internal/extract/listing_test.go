package extract

import (
	"bytes"
	"compress/gzip"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed/shareddata"
)

// listed is all that a reading found, and the memory that it asked for.
type listed struct {
	pages, sitemaps []string
	room            int64
}

func readListing(body []byte, limit int64) (got listed, err error) {
	listing := Listing{Limit: limit}
	listing.MakeRoom = func(bytes int64) error {
		got.room = bytes
		return nil
	}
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
	"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><rss><channel><link>http://a/</link><item><link>http://a/se\xf1al</link></item></channel></rss>": {pages: []string{"http://a/señal"}},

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

func TestOversizedMarkupEndsTheReading(t *testing.T) {
	const size = 6 << 20
	for name, body := range map[string]string{
		"attributes": "<urlset " + strings.Repeat("a ", size/2),
		"a name":     "<urlset><" + strings.Repeat("a", size),
		"a value":    `<urlset><url a="` + strings.Repeat(">", size),
		"text":       "<urlset><url><loc>" + strings.Repeat("a", size),
		"a comment":  "<urlset><!--" + strings.Repeat("<a>", size/3),
		"CDATA":      "<urlset><url><loc><![CDATA[" + strings.Repeat("<a>", size/3),
		"a doctype":  "<!DOCTYPE a [" + strings.Repeat("<!ENTITY a 'b'>", size/15),
	} {
		if _, err := readListing([]byte(body), 2*size); !errors.Is(err, ErrOversized) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFeedWithALongArticleIsReadOnBorrowedMemory(t *testing.T) {
	article := "<![CDATA[" + strings.Repeat("<p>Some words.</p>", 50_000) + "]]>"
	got, err := readListing([]byte("<rss><channel><item><description>"+article+"</description><link>http://a/1</link></item></channel></rss>"), 2<<20)
	if err != nil || !slices.Equal(got.pages, []string{"http://a/1"}) || got.room < int64(len(article)) {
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
