package crawl

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/text/language"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// readHTML queues a page's links, and notes in the answer all that its outcome depends on.
func (c *siteCrawl) readHTML(step *store.Step, a *answer) {
	entry, document := step.Entry, a.document
	directives := c.headerDirectives(a.Header, document.Directives)
	a.page = c.pageOf(entry.URL, directives, a)
	refresh := refreshOf(entry.URL, document, a.Header)
	entry.Digest = a.page.TextKey[:]
	a.links = profileOf(entry.URL, document.Links)
	a.page.Canonical = c.findLinked(step, a, directives.NoFollow)
	a.ban = c.banOf(directives, a.page.Usage)
	a.ban.noteIn(step)
	switch {
	case directives.NoFollow:
	case refresh != (site.URL{}):
		c.noteRedirect(entry, a, refresh)
	case a.links != nil:
		entry.Shape = a.links.shape(document, entry.Digest)
	}
}

func (c *siteCrawl) pageOf(u site.URL, directives extract.Directives, a *answer) *corpus.Page {
	document := a.document
	stated := headerUsage(a.Header, c.visit.Rules.Usage(c.names, u))
	stated = stated.WithTDM(document.TDMReservation, document.TDMPolicy)
	statedByPage := headerUsage(a.Header, usage.Preferences{}).WithTDM(document.TDMReservation, "")
	page := &corpus.Page{
		URL:             u,
		Title:           document.Title,
		Description:     document.Description,
		Language:        document.Language,
		Author:          document.Author,
		PublishedAt:     document.Published,
		SnippetText:     document.SnippetText,
		Usage:           withNoAI(directives, stated),
		OverridesTDMRep: statedByPage.Mining == usage.Yes,
		NoArchive:       directives.NoArchive,
		NoSnippet:       directives.NoSnippet,
		MaxSnippet:      directives.MaxSnippet,
		FetchedAt:       a.Log.At,
		ExpiresAt:       directives.UnavailableAfter,
	}
	if page.Language == "" {
		page.Language = headerLanguage(a.Header)
	}
	page.SetText(document.Text)
	return page
}

func withNoAI(directives extract.Directives, stated usage.Preferences) usage.Preferences {
	if !directives.NoAI {
		return stated
	}
	return stated.Merge(usage.Preferences{AIUse: usage.No, TrainAI: usage.No})
}

// archived writes the response out as HTTP/1.1, with its body decoded and without cookies.
func (a *answer) archived() []byte {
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

func (c *siteCrawl) headerDirectives(header http.Header, directives extract.Directives) extract.Directives {
	for _, value := range header.Values("X-Robots-Tag") {
		directives.Add(value, c.names)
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
