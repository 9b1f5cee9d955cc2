package crawl

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/text/language"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/usage"
	"github.com/doorstep-bot/doorstep/store"
)

func limitOnSuccess(limit int64) func(*fetch.Response) int64 {
	return func(r *fetch.Response) int64 {
		if r.Status/100 != 2 {
			return 0
		}
		return limit
	}
}

// bodyLimit decides from the headers, so that other files are never downloaded.
func (v *visit) bodyLimit(link store.Link, r *fetch.Response) int64 {
	kind, crawl := declaredType(r.Header), v.Policy.Crawl
	isXML := strings.HasSuffix(kind, "/xml") || strings.HasSuffix(kind, "rss+xml") || strings.HasSuffix(kind, "atom+xml") || strings.HasSuffix(kind, "rdf+xml")
	mayBeListing := isXML || kind == "text/plain" || strings.Contains(kind, "gzip") || kind == "application/octet-stream"
	switch {
	case r.Status/100 != 2:
		return 0
	case link.Listing && (mayBeListing || kind == "" || isHTML(kind)), link.IsStart() && mayBeListing:
		return crawl.MaxSitemapBytes
	case isHTML(kind), kind == "", isXML:
		return crawl.MaxPageBytes
	}
	return 0
}

func declaredType(header http.Header) string {
	kind, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func (a answer) mediaType() string {
	if kind := declaredType(a.Header); kind != "" {
		return kind
	}
	kind, _, _ := strings.Cut(http.DetectContentType(a.Body), ";")
	return kind
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

// decode undoes the content encoding. The limit holds before and after, which
// is what stops a compression bomb.
func (a answer) decode() error {
	switch encoding := strings.ToLower(a.Header.Get("Content-Encoding")); {
	case len(a.Body) == 0, encoding == "", encoding == "identity":
		return nil
	case encoding != "gzip" && encoding != "x-gzip":
		return fmt.Errorf("content encoding %q was not asked for", encoding)
	}
	body, err := extract.Gunzip(a.Body, a.Limit+1)
	if err != nil && !a.Truncated {
		return err
	}
	a.Truncated = a.Truncated || int64(len(body)) > a.Limit
	a.Body = body[:min(int64(len(body)), a.Limit)]
	return nil
}

// archived writes the response out as HTTP/1.1, with its body decoded and without cookies.
func (a answer) archived() []byte {
	header := a.Header.Clone()
	for _, name := range []string{"Content-Encoding", "Transfer-Encoding", "Set-Cookie"} {
		header.Del(name)
	}
	header.Set("Content-Length", strconv.Itoa(len(a.Body)))
	var raw bytes.Buffer
	fmt.Fprintf(&raw, "HTTP/1.1 %d %s\r\n", a.Status, http.StatusText(a.Status))
	_ = header.Write(&raw) // a buffer does not fail
	raw.WriteString("\r\n")
	raw.Write(a.Body)
	return raw.Bytes()
}

func (v *visit) headerDirectives(header http.Header, directives extract.Directives) extract.Directives {
	for _, value := range header.Values("X-Robots-Tag") {
		directives.Add(value, v.names)
	}
	return directives
}

func headerUsage(header http.Header, known usage.Preferences) usage.Preferences {
	for _, value := range header.Values("Content-Usage") {
		known = known.Merge(usage.ParseContentUsage(value))
	}
	for _, value := range header.Values("Content-Signal") {
		known = known.Merge(usage.ParseContentSignal(value))
	}
	return known.WithTDM(header.Get("Tdm-Reservation"), header.Get("Tdm-Policy"))
}

func headerLanguage(header http.Header) string {
	first, _, _ := strings.Cut(header.Get("Content-Language"), ",")
	if tag, err := language.Parse(strings.TrimSpace(first)); err == nil {
		return tag.String()
	}
	return ""
}
