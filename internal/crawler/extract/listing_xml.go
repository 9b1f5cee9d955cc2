package extract

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

var (
	sitemapRoots = []string{"urlset", "sitemapindex"}
	feedRoots    = []string{"rss", "rdf", "feed"}
	// What PHP prints its warnings in, ahead of the file.
	warningMarkup = []string{"br", "b", "font", "pre"}
	// Addresses within these are not the entry's own.
	foreignParts = []string{"image", "video", "news", "source", "content", "summary", "author"}
)

// xmlListing goes by the names of elements and not by their nesting, so that a flaw costs one entry at most.
type xmlListing struct {
	*Listing
	root xmlTag
	// base is for the whole file, after any xml:base.
	base site.URL
	// open is the start tag just read, and foreign names the foreign part that it lies in.
	open    xmlTag
	foreign string
	inIndex bool
	// item is nil between the entries of a feed.
	item *feedItem
}

// feedItem holds the addresses that an entry of a feed may have, the best first.
type feedItem struct {
	base                       site.URL
	link, otherLink, permalink Entry
}

func (l *Listing) readXML(text *bufio.Reader) error {
	tokens, x := xmlTokens{source: text}, xmlListing{Listing: l, base: l.URL}
	for l.entries < maxEntries {
		tag, text, ok := tokens.next()
		if !ok {
			break
		}
		if err := x.take(tag, text); err != nil {
			return err
		}
	}
	if err := x.endItem(); err != nil {
		return err
	}
	switch {
	case tokens.err != nil && !errors.Is(tokens.err, io.EOF):
		return tokens.err
	case x.root.name == "":
		return ErrNotListing
	}
	return nil
}

// take is given each tag with the text before it.
func (x *xmlListing) take(tag xmlTag, text []byte) error {
	if x.root.name == "" {
		return x.findRoot(tag)
	}
	opened := x.open
	x.open = tag
	if tag.isEnd || tag.selfClosing {
		x.open = xmlTag{}
	}
	if slices.Contains(sitemapRoots, x.root.name) {
		return x.takeFromSitemap(opened, text, tag)
	}
	return x.takeFromFeed(opened, text, tag)
}

func (x *xmlListing) findRoot(tag xmlTag) error {
	switch {
	case slices.Contains(sitemapRoots, tag.name), slices.Contains(feedRoots, tag.name):
		x.root, x.base, x.inIndex = tag, baseWithin(tag, x.base), tag.name == "sitemapindex"
	case !slices.Contains(warningMarkup, tag.name):
		return ErrNotListing
	}
	return nil
}

func baseWithin(tag xmlTag, outer site.URL) site.URL {
	written, found := tag.attribute("xml:base")
	if !found {
		return outer
	}
	return resolveBase(outer, written)
}

// isOwn is false of an extension's element, such as image:loc.
func (x *xmlListing) isOwn(tag xmlTag, names ...string) bool {
	return (tag.prefix == "" || tag.prefix == x.root.prefix) && slices.Contains(names, tag.name)
}

func (x *xmlListing) noteForeign(tag xmlTag) {
	switch {
	case tag.isEnd && tag.name == x.foreign:
		x.foreign = ""
	case !tag.isEnd && !tag.selfClosing && x.foreign == "" && slices.Contains(foreignParts, tag.name):
		x.foreign = tag.name
	}
}

func (x *xmlListing) takeFromSitemap(opened xmlTag, text []byte, tag xmlTag) error {
	if x.isOwn(opened, "loc") && x.foreign == "" && len(text) > 0 {
		if err := x.add(Entry{Address: string(text), Base: x.base, IsSitemap: x.inIndex}); err != nil {
			return err
		}
	}
	x.noteForeign(tag)
	if x.isOwn(tag, "url", "sitemap") {
		x.foreign, x.inIndex = "", tag.name == "sitemap"
	}
	return nil
}

func (x *xmlListing) takeFromFeed(opened xmlTag, text []byte, tag xmlTag) error {
	if x.item != nil && x.foreign == "" && len(text) > 0 {
		x.readItemText(opened, text)
	}
	x.noteForeign(tag)
	switch {
	case x.isOwn(tag, "item", "entry"):
		return x.nextItem(tag)
	case tag.isEnd:
	case x.isOwn(tag, "channel"):
		x.base = baseWithin(tag, x.base)
	case x.item != nil && x.foreign == "" && tag.name == "link":
		x.item.readAtomLink(tag)
	}
	return nil
}

func (x *xmlListing) nextItem(tag xmlTag) error {
	err := x.endItem()
	x.foreign = ""
	if !tag.isEnd {
		x.item = &feedItem{base: baseWithin(tag, x.base)}
		about, _ := tag.attribute("rdf:about")
		x.item.offerPermalink(about)
	}
	return err
}

func (x *xmlListing) endItem() error {
	item := x.item
	x.item = nil
	if item == nil {
		return nil
	}
	entry := cmp.Or(item.link, item.otherLink, item.permalink)
	if entry.Address == "" {
		return nil
	}
	return x.add(entry)
}

func (x *xmlListing) readItemText(opened xmlTag, text []byte) {
	switch {
	case x.isOwn(opened, "link"):
		x.item.link = cmp.Or(x.item.link, Entry{Address: string(text), Base: baseWithin(opened, x.item.base)})
	case x.isOwn(opened, "guid", "id"):
		if isPermalink, _ := opened.attribute("isPermaLink"); !strings.EqualFold(isPermalink, "false") {
			x.item.offerPermalink(string(text))
		}
	}
}

// offerPermalink passes over an ID that is no address.
func (item *feedItem) offerPermalink(id string) {
	if isWebAddress(id) || strings.HasPrefix(id, "/") {
		item.permalink = Entry{Address: id, Base: item.base}
	}
}

// readAtomLink takes a link that stands for the entry itself, and prefers its web page.
func (item *feedItem) readAtomLink(tag xmlTag) {
	href, _ := tag.attribute("href")
	relation, _ := tag.attribute("rel")
	if href == "" || relation != "" && !strings.HasSuffix(strings.ToLower(relation), "alternate") {
		return
	}
	entry := Entry{Address: href, Base: baseWithin(tag, item.base)}
	if kind, _ := tag.attribute("type"); kind == "" || strings.Contains(kind, "html") {
		item.link = cmp.Or(item.link, entry)
		return
	}
	item.otherLink = cmp.Or(item.otherLink, entry)
}
