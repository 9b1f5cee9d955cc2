package web

import (
	"encoding/xml"
	"io"
	"time"
)

// AtomType is the content type of a feed.
const AtomType = "application/atom+xml; charset=utf-8"

// AtomFeed is a feed as in RFC 4287.
type AtomFeed struct {
	XMLName  xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	Language string      `xml:"xml:lang,attr"`
	ID       string      `xml:"id"`
	Title    string      `xml:"title"`
	Updated  time.Time   `xml:"updated"`
	Author   string      `xml:"author>name"`
	Links    []AtomLink  `xml:"link"`
	Entries  []AtomEntry `xml:"entry"`
}

// AtomEntry is one item of a feed.
type AtomEntry struct {
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Updated time.Time   `xml:"updated"`
	Links   []AtomLink  `xml:"link"`
	Content AtomContent `xml:"content"`
}

// AtomLink leads from a feed or an entry to a page.
type AtomLink struct {
	Relation string `xml:"rel,attr"`
	Address  string `xml:"href,attr"`
}

// AtomContent is plain text unless it has a type.
type AtomContent struct {
	Type string `xml:"type,attr,omitempty"`
	Body string `xml:",chardata"`
}

// Encode writes the feed as XML.
func (f *AtomFeed) Encode(out io.Writer) error {
	if _, err := io.WriteString(out, xml.Header); err != nil {
		return err
	}
	return xml.NewEncoder(out).Encode(f)
}
