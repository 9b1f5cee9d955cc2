package crawl

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/store"
)

// fileKind is what a queued URL's body turned out to be.
type fileKind int

const (
	unreadableFile fileKind = iota
	otherFile
	htmlFile
	listingFile
)

// content is what was taken from a body.
type content struct {
	kind                   fileKind
	body                   []byte
	truncated, undecodable bool
	// wasPacked is true of an encoding that marks its own end.
	wasPacked bool
	// digest stands for a listing, which is never held whole.
	digest []byte
	// document is what an htmlFile says.
	document *extract.Page
	// outline is set for a page that could be repeated without end.
	outline *outline
}

// readUpTo keeps the start of a body, whatever it is.
func (v *visit) readUpTo(limit int64) func(context.Context, *answer, io.Reader) error {
	return func(ctx context.Context, a *answer, encoded io.Reader) error {
		decoded, err := v.decode(ctx, a, encoded, limit)
		if err != nil || a.undecodable {
			return err
		}
		_, err = v.hold(ctx, a, withoutStrayGzip(a, decoded, limit), limit)
		return err
	}
}

// hold reads up to limit bytes into the answer, and returns what it read past them.
func (v *visit) hold(ctx context.Context, a *answer, decoded io.Reader, limit int64) (surplus []byte, err error) {
	free := min(limit, freeBodyBytes)
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(a.Length, 0), free)+bytes.MinRead))
	read, fault := buffer.ReadFrom(io.LimitReader(decoded, free+1))
	if fault == nil && read > free && limit > free {
		if err := v.loans.body.take(ctx, limit); err != nil {
			return nil, err
		}
		_, fault = buffer.ReadFrom(io.LimitReader(decoded, limit-free))
	}
	// A wrong length or checksum, or a missing last chunk, does no harm to what plainly came whole.
	a.IsWhole = fault == nil && a.wasPacked || fault != nil && endsPage(buffer.Bytes())
	a.undecodable = a.undecodable || fault != nil && !a.IsWhole
	if !a.undecodable {
		a.body = buffer.Next(int(limit))
		a.truncated = buffer.Len() > 0
	}
	return buffer.Bytes(), nil
}

func endsPage(body []byte) bool {
	const lastTag = "</html>"
	body = bytes.TrimSpace(body)
	return bytes.EqualFold(body[max(0, len(body)-len(lastTag)):], []byte(lastTag))
}

// readEntry takes a page into memory, and a listing's addresses into found.
func (v *visit) readEntry(ctx context.Context, a *answer, encoded io.Reader, entry store.Entry, found *store.Discovery) error {
	if a.Status != http.StatusOK && a.Status != http.StatusNonAuthoritativeInfo {
		return nil
	}
	mediaType := mediaTypeOf(a.Header)
	limit := v.bodyLimit(entry.Link, mediaType)
	if limit == 0 {
		a.kind = otherFile
		return nil
	}
	decoded, err := v.decode(ctx, a, encoded, limit)
	if err != nil || a.undecodable {
		return err
	}
	isLabelled := isHTML(mediaType) || isXML(mediaType) || mediaType == "text/plain" || strings.Contains(mediaType, "gzip")
	if !isLabelled {
		mediaType, decoded = sniff(decoded)
	}
	listing := listingReader{visit: v, answer: a, entry: entry, found: found, limit: limit}
	switch {
	case isHTML(mediaType) && (isLabelled || mediaTypeOf(a.Header) == ""):
		return v.readPage(ctx, a, decoded, &listing)
	case isLabelled, strings.HasPrefix(mediaType, "text/"), strings.Contains(mediaType, "gzip"):
		return listing.read(ctx, decoded)
	}
	a.kind = otherFile
	return nil
}

// readPage also takes a sitemap or feed that is served as HTML.
func (v *visit) readPage(ctx context.Context, a *answer, decoded io.Reader, listing *listingReader) error {
	decoded = withoutStrayGzip(a, decoded, listing.limit)
	surplus, err := v.hold(ctx, a, decoded, min(listing.limit, v.Policy.Crawl.MaxPageBytes))
	if err != nil || a.undecodable {
		return err
	}
	if listing.entry.Listing || extract.StartsListing(a.body) {
		err = listing.read(ctx, io.MultiReader(bytes.NewReader(a.body), bytes.NewReader(surplus), decoded))
	}
	if a.kind != listingFile {
		a.kind = htmlFile
	}
	return err
}

var listingName = regexp.MustCompile(`(?i)(\.(xml|rss|atom|rdf)(\.gz)?|/(feed|rss|atom)/?)$`)

// bodyLimit decides from the headers, so that other files are never downloaded.
// Servers give sitemaps and feeds any type, so where one is expected its first bytes decide.
func (v *visit) bodyLimit(link store.Link, mediaType string) int64 {
	switch {
	case isMedia(mediaType):
		return 0
	case link.Listing, link.IsStart() && !isHTML(mediaType):
		return v.Policy.Crawl.MaxSitemapBytes
	case isHTML(mediaType), mediaType == "", isXML(mediaType), listingName.MatchString(link.URL.Path()):
		return v.Policy.Crawl.MaxPageBytes
	}
	return 0
}
