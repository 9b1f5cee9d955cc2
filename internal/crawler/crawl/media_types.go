package crawl

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
)

const bytesSniffed = 512

var mediaTypeSyntax = regexp.MustCompile(`^[\s"']*([\w.+-]+/[\w.+-]+)`)

// mediaTypeOf takes the last usable type, as browsers do. It is empty where they would look at the bytes.
func mediaTypeOf(header http.Header) (mediaType string) {
	declared := strings.ToLower(strings.Join(header.Values("Content-Type"), ","))
	for value := range strings.SplitSeq(declared, ",") {
		match := mediaTypeSyntax.FindStringSubmatch(value)
		if match != nil && !strings.HasSuffix(match[1], "/unknown") {
			mediaType = match[1]
		}
	}
	return mediaType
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

var xmlEndings = []string{"/xml", "rss+xml", "atom+xml", "rdf+xml", "/rss", "/atom"}

func isXML(mediaType string) bool {
	return slices.ContainsFunc(xmlEndings, func(ending string) bool { return strings.HasSuffix(mediaType, ending) })
}

// These types are surely no sitemap or feed.
var mediaStarts = []string{"image/", "video/", "audio/", "font/", "application/pdf"}

func isMedia(mediaType string) bool {
	return slices.ContainsFunc(mediaStarts, func(start string) bool { return strings.HasPrefix(mediaType, start) })
}
