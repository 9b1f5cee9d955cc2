package extract

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

const maxNesting = 64

var listingRoots = []string{"urlset", "sitemapindex", "rss", "rdf", "feed"}

// xmlListing is the state of a reading between two tokens.
type xmlListing struct {
	*Listing
	// path names the open elements.
	path       []string
	text       []byte
	entryLink  string
	recognised bool
}

func (l *Listing) readXML(text *bufio.Reader) error {
	meter := &xmlMeter{source: text, makeRoom: l.MakeRoom}
	decoder := xml.NewDecoder(meter)
	decoder.Strict, decoder.Entity, decoder.CharsetReader = false, xml.HTMLEntity, meter.decodeAs
	x := xmlListing{Listing: l}
	for l.entries < maxEntries && len(x.path) < maxNesting {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		meter.passed(token)
		if err := x.take(token); err != nil {
			return err
		}
	}
	switch {
	case meter.err != nil && !errors.Is(meter.err, io.EOF):
		return meter.err
	case !x.recognised:
		return ErrNotListing
	}
	return nil
}

func (x *xmlListing) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		return x.open(token)
	case xml.CharData:
		x.addText(token)
	case xml.EndElement:
		return x.close()
	}
	return nil
}

func (x *xmlListing) open(element xml.StartElement) error {
	x.path = append(x.path, strings.ToLower(element.Name.Local))
	x.text = x.text[:0]
	if !slices.Contains(listingRoots, x.path[0]) {
		return ErrNotListing
	}
	x.recognised = true
	if x.entryLink == "" && x.isAt("feed", "entry", "link") {
		x.entryLink = alternateLink(element.Attr)
	}
	return nil
}

func (x *xmlListing) addText(text []byte) {
	if len(x.text) == 0 {
		text = bytes.TrimLeft(text, " \t\r\n")
	}
	room := maxEntryBytes - len(x.text)
	x.text = append(x.text, text[:min(len(text), room)]...)
}

// close goes by the whole path, so that an image's or a video's loc is not a page.
func (x *xmlListing) close() error {
	var entry Entry
	switch {
	case x.isAt("urlset", "url", "loc"), x.isAt("rss", "channel", "item", "link"), x.isAt("rdf", "item", "link"):
		entry.Address = string(x.text)
	case x.isAt("sitemapindex", "sitemap", "loc"):
		entry = Entry{Address: string(x.text), IsSitemap: true}
	case x.isAt("feed", "entry"):
		entry.Address, x.entryLink = x.entryLink, ""
	}
	x.path, x.text = x.path[:len(x.path)-1], x.text[:0]
	entry.Address = strings.TrimSpace(entry.Address)
	if entry.Address == "" {
		return nil
	}
	return x.add(entry)
}

func (x *xmlListing) isAt(path ...string) bool { return slices.Equal(x.path, path) }

// alternateLink returns an Atom link's address if it stands for the entry itself.
func alternateLink(attributes []xml.Attr) string {
	var href string
	for _, attribute := range attributes {
		switch name, value := attribute.Name.Local, attribute.Value; {
		case name == "href":
			href = value
		case name == "rel" && value != "alternate":
			return ""
		}
	}
	return href
}
