package crawl

import (
	"bufio"
	"compress/flate"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
)

const (
	maxEncodings = 3
	// Packing can make a body a little longer.
	packingOverhead = 64 << 10
	// Brotli and zstd are never asked for. A server that sends them anyway makes their decoders take this much.
	largeWindowBytes = 16 << 20
)

var errUndecodable = errors.New("the body is not in the encoding that it names")

// decode undoes the content encodings, and notes in the answer if it cannot. The limit holds
// before and after each, which stops a compression bomb. Its error is our own failure.
func (v *visit) decode(ctx context.Context, a *answer, body io.Reader, limit int64) (io.Reader, error) {
	body = io.LimitReader(body, limit+packingOverhead)
	named := strings.ToLower(strings.Join(a.Header.Values("Content-Encoding"), ","))
	encodings := strings.FieldsFunc(named, func(r rune) bool { return r == ',' || r == ' ' })
	if slices.Contains(encodings, "br") || slices.Contains(encodings, "zstd") {
		if err := v.loans.body.take(ctx, int64(min(len(encodings), maxEncodings))*largeWindowBytes+limit); err != nil {
			return nil, err
		}
	}
	for _, encoding := range slices.Backward(encodings[max(0, len(encodings)-maxEncodings):]) {
		packed := bufio.NewReader(body)
		unpacked, err := unpack(packed, encoding)
		if err != nil {
			a.undecodable = true
			return http.NoBody, nil
		}
		a.wasPacked = a.wasPacked || encoding != "zstd" && unpacked != io.Reader(packed)
		body = io.LimitReader(unpacked, limit+packingOverhead)
	}
	return body, nil
}

// withoutStrayGzip is for a page or a file of rules that is packed once more than its headers say.
func withoutStrayGzip(a *answer, decoded io.Reader, limit int64) io.Reader {
	unpacked, err := extract.Gunzip(decoded)
	if err != nil {
		a.undecodable = true
		return http.NoBody
	}
	return io.LimitReader(unpacked, limit+packingOverhead)
}

func unpack(packed *bufio.Reader, encoding string) (io.Reader, error) {
	start, _ := packed.Peek(bytesSniffed) // a fault comes again at the next read
	switch {
	case len(start) == 0, encoding == "identity":
		return packed, nil
	case extract.IsGzip(packed):
		return extract.Gunzip(packed)
	case encoding == "br":
		return brotli.NewReader(packed), nil
	case encoding == "zstd":
		return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largeWindowBytes/2))
	case encoding == "deflate" && isZlib(start):
		return zlib.NewReader(packed)
	case encoding == "deflate":
		return flate.NewReader(packed), nil
	}
	// A name such as "none" or "utf-8" means nothing. Where gzip is named in vain, only markup shows that all is well.
	sniffed := http.DetectContentType(start)
	if strings.HasPrefix(sniffed, "text/") && (!strings.Contains(encoding, "gzip") || !strings.HasPrefix(sniffed, "text/plain")) {
		return packed, nil
	}
	return nil, errUndecodable
}

// isZlib checks the header of RFC 1950, which many servers leave out of "deflate".
func isZlib(start []byte) bool {
	return len(start) > 1 && start[0]&0x0f == 8 && (int(start[0])<<8|int(start[1]))%31 == 0
}

const bytesSniffed = 512

var mediaTypeSyntax = regexp.MustCompile(`^[\s"']*([\w.+-]+/[\w.+-]+)`)

// mediaTypeOf takes the last usable type, as browsers do. It is empty where they would look at the bytes.
func mediaTypeOf(header http.Header) (mediaType string) {
	for value := range strings.SplitSeq(strings.ToLower(contentTypeOf(header)), ",") {
		if match := mediaTypeSyntax.FindStringSubmatch(value); match != nil && !strings.HasSuffix(match[1], "/unknown") {
			mediaType = match[1]
		}
	}
	return mediaType
}

func contentTypeOf(header http.Header) string {
	return strings.Join(header.Values("Content-Type"), ",")
}

func sniff(body io.Reader) (mediaType string, whole io.Reader) {
	buffered := bufio.NewReader(body)
	start, _ := buffered.Peek(bytesSniffed) // a fault comes again at the next read
	mediaType, _, _ = strings.Cut(http.DetectContentType(start), ";")
	if extract.StartsListing(start) {
		mediaType = "text/xml"
	}
	return mediaType, buffered
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func isXML(mediaType string) bool {
	return slices.ContainsFunc([]string{"/xml", "rss+xml", "atom+xml", "rdf+xml", "/rss", "/atom"}, func(ending string) bool { return strings.HasSuffix(mediaType, ending) })
}

// isMedia is true of the types that are surely no sitemap or feed.
func isMedia(mediaType string) bool {
	return slices.ContainsFunc([]string{"image/", "video/", "audio/", "font/", "application/pdf"}, func(start string) bool { return strings.HasPrefix(mediaType, start) })
}
