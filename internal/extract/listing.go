package extract

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxEntries is the most addresses taken from one sitemap or feed, as the
// sitemap protocol sets it.
const maxEntries = 50_000

const maxNesting = 64

// ErrNotListing means the file is neither a sitemap nor a feed.
var ErrNotListing = errors.New("not a sitemap or feed")

// Listing is a sitemap, a sitemap index or a feed.
type Listing struct {
	Title    string
	Pages    []string
	Sitemaps []string
	IsFeed   bool
}

// Gunzip inflates at most limit bytes. What came before a fault is returned with it.
func Gunzip(compressed []byte, limit int64) ([]byte, error) {
	inflater, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(inflater, limit))
}

// ReadListing tells the format from the bytes, since servers mislabel these
// files. A file that breaks off yields the entries before the break.
func ReadListing(body []byte, limit int64) (Listing, error) {
	if bytes.HasPrefix(body, []byte("\x1f\x8b")) {
		var err error
		if body, err = Gunzip(body, limit); err != nil {
			return Listing{}, fmt.Errorf("gzip: %w", err)
		}
	}
	cut := int64(len(body)) >= limit
	body, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		return readXML(body)
	}
	if cut {
		body = body[:bytes.LastIndexByte(body, '\n')+1]
	}
	var listing Listing
	for line := range bytes.Lines(body) {
		address := strings.TrimSpace(string(line))
		if (strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")) && len(listing.Pages) < maxEntries {
			listing.Pages = append(listing.Pages, address)
		}
	}
	if len(listing.Pages) == 0 {
		return listing, ErrNotListing
	}
	return listing, nil
}

func readXML(body []byte) (Listing, error) {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil // already decoded, by its byte-order mark
		}
		return charset.NewReaderLabel(label, input)
	}
	var listing Listing
	var path []string
	var text []byte
	recognised, entryLink := false, ""
	for len(listing.Pages)+len(listing.Sitemaps) < maxEntries && len(path) < maxNesting {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch element := token.(type) {
		case xml.StartElement:
			path, text = append(path, strings.ToLower(element.Name.Local)), text[:0]
			if !slices.Contains([]string{"urlset", "sitemapindex", "rss", "rdf", "feed"}, path[0]) {
				return listing, ErrNotListing
			}
			recognised, listing.IsFeed = true, path[0] != "urlset" && path[0] != "sitemapindex"
			if entryLink == "" && strings.Join(path, "/") == "feed/entry/link" {
				entryLink = alternateLink(element.Attr)
			}
		case xml.CharData:
			text = append(text, element...)
		case xml.EndElement:
			if len(path) == 2 && path[1] == "entry" {
				text, entryLink = []byte(entryLink), ""
			}
			listing.add(strings.Join(path, "/"), strings.TrimSpace(string(text)))
			path, text = path[:len(path)-1], text[:0]
		}
	}
	if !recognised {
		return listing, ErrNotListing
	}
	return listing, nil
}

// add goes by the whole path, so that an image's or a video's loc is not a page.
func (l *Listing) add(path, text string) {
	if text == "" {
		return
	}
	switch path {
	case "urlset/url/loc", "rss/channel/item/link", "rdf/item/link", "feed/entry":
		l.Pages = append(l.Pages, text)
	case "sitemapindex/sitemap/loc":
		l.Sitemaps = append(l.Sitemaps, text)
	case "rss/channel/title", "rdf/channel/title", "feed/title":
		l.Title = text
	}
}

// alternateLink returns an Atom link's address if it stands for the entry itself.
func alternateLink(attributes []xml.Attr) string {
	var href string
	for _, attribute := range attributes {
		switch name, value := attribute.Name.Local, attribute.Value; {
		case name == "href":
			href = value
		case name == "rel" && value != "alternate":
			return ""
		}
	}
	return href
}
