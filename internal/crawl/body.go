package crawl

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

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
	// digest stands for a listing, which is never held whole.
	digest []byte
}

// decode undoes the content encoding. The limit holds before and after it, which stops a compression bomb.
func decode(a *answer, encoded io.Reader, limit int64) (decoded io.Reader, ok bool) {
	const gzipOverhead = 64 << 10
	encoded = io.LimitReader(encoded, limit+gzipOverhead)
	switch strings.ToLower(a.Header.Get("Content-Encoding")) {
	case "", "identity":
		return encoded, true
	case "gzip", "x-gzip":
		inflater, err := gzip.NewReader(encoded)
		if err == nil {
			// A sitemap may be compressed once more, and inflate to nothing.
			return io.LimitReader(inflater, limit+gzipOverhead), true
		}
		return http.NoBody, errors.Is(err, io.EOF)
	}
	_, err := io.ReadFull(encoded, make([]byte, 1))
	return http.NoBody, errors.Is(err, io.EOF) // an empty body is the same in any encoding
}

// readUpTo keeps the start of a body, whatever it is.
func (v *visit) readUpTo(limit int64) func(context.Context, *answer, io.Reader) error {
	return func(ctx context.Context, a *answer, encoded io.Reader) error {
		decoded, ok := decode(a, encoded, limit)
		if !ok {
			a.undecodable = true
			return nil
		}
		_, err := v.hold(ctx, a, decoded, limit)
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
	a.undecodable = fault != nil
	if !a.undecodable {
		a.body = buffer.Next(int(limit))
		a.truncated = buffer.Len() > 0
	}
	return buffer.Bytes(), nil
}

// readEntry takes a page into memory, and a listing's addresses into found.
func (v *visit) readEntry(ctx context.Context, a *answer, encoded io.Reader, link store.Link, found *store.Discovery) error {
	if a.Status != http.StatusOK && a.Status != http.StatusNonAuthoritativeInfo {
		return nil
	}
	mediaType := withoutParameters(a.Header.Get("Content-Type"))
	limit := v.bodyLimit(link, mediaType)
	if limit == 0 {
		a.kind = otherFile
		return nil
	}
	decoded, ok := decode(a, encoded, limit)
	if !ok {
		return nil
	}
	if mediaType == "" {
		mediaType, decoded = sniff(decoded)
	}
	listing := listingReader{visit: v, answer: a, link: link, found: found, limit: limit}
	if !isHTML(mediaType) {
		return listing.read(ctx, decoded)
	}
	surplus, err := v.hold(ctx, a, decoded, min(limit, v.Policy.Crawl.MaxPageBytes))
	if err != nil || a.undecodable {
		return err
	}
	// What was announced as a sitemap or feed may be one although it is served as HTML.
	if link.Listing {
		err = listing.read(ctx, io.MultiReader(bytes.NewReader(a.body), bytes.NewReader(surplus), decoded))
	}
	if a.kind != listingFile {
		a.kind = htmlFile
	}
	return err
}

// bodyLimit decides from the headers, so that other files are never downloaded.
func (v *visit) bodyLimit(link store.Link, mediaType string) int64 {
	mayBePage := isHTML(mediaType) || mediaType == ""
	mayBeListing := isXML(mediaType) || mediaType == "text/plain" || strings.Contains(mediaType, "gzip") || mediaType == "application/octet-stream"
	switch {
	case link.Listing && (mayBeListing || mayBePage), link.IsStart() && mayBeListing:
		return v.Policy.Crawl.MaxSitemapBytes
	case mayBePage, isXML(mediaType):
		return v.Policy.Crawl.MaxPageBytes
	}
	return 0
}

func withoutParameters(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func sniff(body io.Reader) (mediaType string, whole io.Reader) {
	const bytesSniffed = 512
	buffered := bufio.NewReader(body)
	start, _ := buffered.Peek(bytesSniffed) // a fault comes again at the next read
	return withoutParameters(http.DetectContentType(start)), buffered
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func isXML(mediaType string) bool {
	for _, ending := range []string{"/xml", "rss+xml", "atom+xml", "rdf+xml"} {
		if strings.HasSuffix(mediaType, ending) {
			return true
		}
	}
	return false
}
