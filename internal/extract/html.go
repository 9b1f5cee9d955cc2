// Package extract reads what the crawler fetched: HTML pages, sitemaps and feeds.
package extract

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// maxLinks is the most links taken from one page.
const maxLinks = 25_000

const (
	maxTitleBytes       = 500
	maxDescriptionBytes = 2000
	maxLanguageBytes    = 35
)

// Page is what one HTML document says. Its links are as written, not resolved.
type Page struct {
	Title, Description, Language, Text string
	Base, Canonical                    string
	Links, Feeds                       []string
	Directives                         Directives
	TDMReservation, TDMPolicy          string
	// HeadMeta holds the contents of the head's meta tags, by lower-case name.
	HeadMeta map[string][]string
}

type reader struct {
	scanner
	page   Page
	names  []string
	prose  textCollector
	inBody bool
}

// HTML reads a page in one pass. names are the crawler's, for meta tags
// addressed to it.
func HTML(body []byte, contentType string, names []string) Page {
	// UTF-8 needs no decoding, and what is kept of it is made valid later.
	if encoding, name, _ := charset.DetermineEncoding(body, contentType); name != "utf-8" {
		body, _ = encoding.NewDecoder().Bytes(body) // these decoders replace what they cannot read
	}
	r := reader{scanner: scanner{body}, names: names, page: Page{HeadMeta: map[string][]string{}}}
	r.prose.all = make([]byte, 0, len(body))
	var t tag
	for len(r.rest) > 0 {
		if text := r.text(); r.prose.skipped.depth == 0 {
			r.prose.add(unescape(text))
		}
		switch {
		case !r.tag(&t):
		case t.isEnd:
			r.prose.close(t.element)
		default:
			r.open(&t)
		}
	}
	r.page.Text = r.prose.String()
	return r.page
}

func (r *reader) open(t *tag) {
	switch t.element {
	case atom.A, atom.Area:
		if !hasWord(t.rel, "nofollow") {
			r.link(t.href)
		}
	case atom.Frame, atom.Iframe:
		r.link(t.src)
	case atom.Html:
		r.page.Language = oneLine(t.lang, maxLanguageBytes)
	case atom.Base:
		if r.page.Base == "" {
			r.page.Base = string(t.href)
		}
	case atom.Link:
		r.readLink(&t.attributes)
	case atom.Meta:
		r.readMeta(&t.attributes)
	default:
	}
	r.inBody = r.inBody || len(r.prose.all) > 0 || !slices.Contains(headElements, t.element)
	r.prose.open(t)
	if !t.holdsRawText() {
		return
	}
	switch content := r.rawText(t.element); {
	case r.prose.skipped.depth > 0:
	case t.element == atom.Title && r.page.Title == "":
		r.page.Title = oneLine(unescape(content), maxTitleBytes)
	case t.element == atom.Xmp, t.element == atom.Plaintext:
		r.prose.add(content)
	}
}

var headElements = []atom.Atom{atom.Html, atom.Head, atom.Meta, atom.Link, atom.Title, atom.Script, atom.Style, atom.Base, atom.Noscript}

func (r *reader) link(href []byte) {
	if len(href) > 0 && href[0] != '#' && len(r.page.Links) < maxLinks {
		r.page.Links = append(r.page.Links, string(href))
	}
}

func (r *reader) readLink(a *attributes) {
	switch {
	case hasWord(a.rel, "nofollow"):
	case hasWord(a.rel, "canonical"):
		if r.page.Canonical == "" && !r.inBody {
			r.page.Canonical = string(a.href)
		}
	case hasWord(a.rel, "sitemap"), hasWord(a.rel, "alternate") && hasWord(a.kind, "application/rss+xml", "application/atom+xml"):
		if len(r.page.Feeds) < maxLinks {
			r.page.Feeds = append(r.page.Feeds, string(a.href))
		}
	case hasWord(a.rel, "next", "prev"), hasWord(a.rel, "alternate") && len(a.kind) == 0 && !hasWord(a.rel, "stylesheet"):
		r.link(a.href)
	}
}

func (r *reader) readMeta(a *attributes) {
	name, content := strings.ToLower(strings.TrimSpace(string(a.name))), string(a.content)
	if !r.inBody && name != "" {
		r.page.HeadMeta[name] = append(r.page.HeadMeta[name], content)
	}
	switch {
	case name == "robots" || isOneOf(name, r.names) || hasWord(a.httpEquiv, "x-robots-tag"):
		r.page.Directives.Add(content, r.names)
	case name == "description" && r.page.Description == "":
		r.page.Description = oneLine(a.content, maxDescriptionBytes)
	case name == "tdm-reservation":
		r.page.TDMReservation = content
	case name == "tdm-policy":
		r.page.TDMPolicy = content
	case hasWord(a.httpEquiv, "refresh"):
		_, target, _ := bytes.Cut(a.content, []byte("="))
		r.link(bytes.Trim(target, `"' `))
	}
}

func hasWord(list []byte, words ...string) bool {
	for word := range bytes.FieldsFuncSeq(list, func(r rune) bool { return r <= ' ' || r == ',' }) {
		for _, wanted := range words {
			if len(word) == len(wanted) && strings.EqualFold(string(word), wanted) {
				return true
			}
		}
	}
	return false
}
