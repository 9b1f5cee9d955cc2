// Package extract reads what the crawler fetched: HTML pages, sitemaps and feeds.
package extract

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// MaxLinks is the most links taken from one page.
const MaxLinks = 25_000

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

// attributes holds those that matter here, valid until the next token.
type attributes struct {
	href, src, rel, name, content, httpEquiv, kind, lang, role, class, id []byte
	hidden                                                                bool
}

type reader struct {
	page   Page
	names  []string
	text   textCollector
	inBody bool
	raw    atom.Atom // the element whose content the next text token is, if not prose
}

// HTML reads a page in one pass. names are the crawler's, for meta tags
// addressed to it.
func HTML(body []byte, contentType string, names []string) Page {
	var decoded io.Reader = bytes.NewReader(body)
	// UTF-8 needs no decoding, and what is kept of it is made valid below.
	if encoding, name, _ := charset.DetermineEncoding(body, contentType); name != "utf-8" {
		decoded = encoding.NewDecoder().Reader(decoded)
	}
	r := reader{names: names, page: Page{HeadMeta: map[string][]string{}}}
	r.text.all = make([]byte, 0, len(body))
	tokens := html.NewTokenizer(decoded)
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			r.page.Text = r.text.String()
			return r.page
		case html.TextToken:
			r.readText(tokens)
		case html.StartTagToken, html.SelfClosingTagToken:
			r.open(tokens, kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := tokens.TagName()
			r.raw = 0
			r.text.close(atom.Lookup(name))
		default:
		}
	}
}

func (r *reader) readText(tokens *html.Tokenizer) {
	switch {
	case r.raw == atom.Title && r.page.Title == "" && r.text.skipped.depth == 0:
		r.page.Title = oneLine(tokens.Text(), maxTitleBytes)
	case r.raw == 0 && r.text.skipped.depth == 0:
		r.text.add(tokens.Text())
	}
}

func (r *reader) open(tokens *html.Tokenizer, selfClosing bool) {
	name, hasAttributes := tokens.TagName()
	tag := atom.Lookup(name)
	var a attributes
	for hasAttributes && !slices.Contains(proseElements, tag) {
		var key, value []byte
		key, value, hasAttributes = tokens.TagAttr()
		a.set(key, value)
	}
	r.raw = 0
	switch tag {
	case atom.A, atom.Area:
		if !hasWord(a.rel, "nofollow") {
			r.link(a.href)
		}
	case atom.Frame:
		r.link(a.src)
	case atom.Iframe:
		r.link(a.src)
		r.raw = tag
	case atom.Noscript:
		// The crawler runs no scripts, so this content is meant for it.
		tokens.NextIsNotRawText()
	case atom.Title, atom.Script, atom.Style, atom.Textarea, atom.Noframes, atom.Noembed:
		r.raw = tag
	case atom.Html:
		r.page.Language = oneLine(a.lang, maxLanguageBytes)
	case atom.Base:
		if r.page.Base == "" {
			r.page.Base = string(a.href)
		}
	case atom.Link:
		r.readLink(&a)
	case atom.Meta:
		r.readMeta(&a)
	default:
	}
	if selfClosing {
		// XHTML closes <script/> on the spot.
		tokens.NextIsNotRawText()
		r.raw = 0
	}
	r.inBody = r.inBody || len(r.text.all) > 0 || !slices.Contains(headElements, tag)
	r.text.open(tag, &a, selfClosing)
}

// The commonest elements, none of whose attributes matter here.
var proseElements = []atom.Atom{atom.P, atom.Li, atom.Td, atom.Tr, atom.Img, atom.Code, atom.Em, atom.Strong}

var headElements = []atom.Atom{atom.Html, atom.Head, atom.Meta, atom.Link, atom.Title, atom.Script, atom.Style, atom.Base, atom.Noscript}

func (a *attributes) set(key, value []byte) {
	switch string(key) {
	case "href":
		a.href = value
	case "src":
		a.src = value
	case "rel":
		a.rel = value
	case "name":
		a.name = value
	case "content":
		a.content = value
	case "http-equiv":
		a.httpEquiv = value
	case "type":
		a.kind = value
	case "lang":
		a.lang = value
	case "role":
		a.role = value
	case "class":
		a.class = value
	case "id":
		a.id = value
	case "hidden":
		a.hidden = true
	}
}

func (r *reader) link(href []byte) {
	if len(href) > 0 && href[0] != '#' && len(r.page.Links) < MaxLinks {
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
		if len(r.page.Feeds) < MaxLinks {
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
