package crawl

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// fileKind is what a queued URL's body turned out to be.
type fileKind int

const (
	unreadableFile fileKind = iota
	otherFile
	htmlFile
	listingFile
)

// bodyReader takes a page into its answer, and a listing's addresses into found.
type bodyReader struct {
	*siteCrawl
	entry frontier.Entry
	found *frontier.Discovery

	// These are set by read.
	answer *visit.Answer
	limit  int64
	kind   fileKind
	// digest stands for a listing, which is never held whole.
	digest []byte
}

// read returns only our own failures.
func (r *bodyReader) read(ctx context.Context, a *visit.Answer, encoded io.Reader) error {
	r.answer = a
	if a.Status != http.StatusOK && a.Status != http.StatusNonAuthoritativeInfo {
		return nil
	}
	declared := mediaTypeOf(a.Header)
	r.limit = r.bodyLimit(r.entry.Link, declared)
	if r.limit == 0 {
		r.kind = otherFile
		return nil
	}
	decoded, err := r.visit.Decode(ctx, a, encoded, r.limit)
	if err != nil || a.Undecodable {
		return err
	}
	mediaType := declared
	isLabelled := isHTML(declared) || isXML(declared) || declared == "text/plain" || strings.Contains(declared, "gzip")
	if !isLabelled {
		mediaType, decoded = sniff(decoded)
	}
	switch {
	case isHTML(mediaType) && (isLabelled || declared == ""):
		return r.readPage(ctx, decoded)
	case isLabelled, strings.HasPrefix(mediaType, "text/"), strings.Contains(mediaType, "gzip"):
		return r.readListing(ctx, decoded)
	}
	r.kind = otherFile
	return nil
}

// readPage also takes a sitemap or feed that is served as HTML.
func (r *bodyReader) readPage(ctx context.Context, decoded io.Reader) error {
	a := r.answer
	decoded = visit.WithoutStrayGzip(a, decoded, r.limit)
	surplus, err := r.visit.ReadBody(ctx, a, decoded, min(r.limit, r.policy.Crawl.MaxPageBytes))
	if err != nil || a.Undecodable {
		return err
	}
	if r.entry.Listing || extract.StartsListing(a.Body) {
		err = r.readListing(ctx, io.MultiReader(bytes.NewReader(a.Body), bytes.NewReader(surplus), decoded))
	}
	if r.kind != listingFile {
		r.kind = htmlFile
	}
	return err
}

var listingName = regexp.MustCompile(`(?i)(\.(xml|rss|atom|rdf)(\.gz)?|/(feed|rss|atom)/?)$`)

// bodyLimit decides from the headers, so that other files are never downloaded.
// Servers give sitemaps and feeds any type, so where one is expected its first bytes decide.
func (c *Crawler) bodyLimit(link frontier.Link, mediaType string) int64 {
	switch {
	case isMedia(mediaType):
		return 0
	case link.Listing, link.IsStart() && !isHTML(mediaType):
		return c.policy.Crawl.MaxSitemapBytes
	case isHTML(mediaType), mediaType == "", isXML(mediaType), listingName.MatchString(link.URL.Path()):
		return c.policy.Crawl.MaxPageBytes
	}
	return 0
}
