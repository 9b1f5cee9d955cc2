package extract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
)

const (
	maxAuthorBytes = 500
	// Trying a date costs many times what reading its bytes does.
	maxDatesTried      = 16
	maxAuthors         = 50
	maxLinkedDataBytes = 256 << 10
)

// Byline is who wrote a page and when it came out, as far as it declares that.
type Byline struct {
	Author    string
	Published time.Time
}

var (
	authorNames = []string{"author", "article:author", "og:article:author", "citation_author", "dc.creator", "dcterms.creator"}
	dateNames   = []string{
		"article:published_time", "og:article:published_time", "datePublished", "citation_publication_date", "citation_date",
		"dc.date", "dc.date.issued", "dcterms.issued", "dcterms.date", "date", "pubdate",
	}
)

// bylineCollector prefers JSON-LD, since the meta tags often name the whole site's owner.
type bylineCollector struct{ linked, tagged credits }

type credits struct {
	authors    []string
	published  time.Time
	datesTried int
}

func (c *credits) addAuthor(written []byte) {
	name := oneLine(written[:min(len(written), 2*maxAuthorBytes)], maxAuthorBytes)
	if name != "" && !isWebAddress(name) && len(c.authors) < maxAuthors && !slices.Contains(c.authors, name) {
		c.authors = append(c.authors, name)
	}
}

// addDate passes over the dates that programs write when they have none.
func (c *credits) addDate(written string) {
	if !c.published.IsZero() || c.datesTried == maxDatesTried || written == "" {
		return
	}
	c.datesTried++
	if at, ok := dates.Parse(written); ok && at.Year() > 1 && at.Year() < 9999 && at.Unix() != 0 {
		c.published = at
	}
}

func (c *bylineCollector) best() Byline {
	authors := c.linked.authors
	if len(authors) == 0 {
		authors = c.tagged.authors
	}
	return Byline{
		Author:    oneLine([]byte(strings.Join(authors, "; ")), maxAuthorBytes),
		Published: cmp.Or(c.linked.published, c.tagged.published),
	}
}

func (c *bylineCollector) readTag(t *tag) {
	isNamed := func(names []string) bool {
		return hasWord(t.name, names...) || hasWord(t.property, names...) || hasWord(t.itemProp, names...)
	}
	switch {
	case t.content == nil && t.dateTime == nil:
	case t.element == atom.Meta && isNamed(authorNames):
		c.tagged.addAuthor(t.content)
	case isNamed(dateNames):
		c.tagged.addDate(cmp.Or(string(t.content), string(t.dateTime)))
	}
}

// linkedThing is an object of JSON-LD. A bare text stands for its name.
type linkedThing struct {
	ID            string          `json:"@id"`
	Name          string          `json:"name"`
	DatePublished string          `json:"datePublished"`
	Author        json.RawMessage `json:"author"`
	Graph         json.RawMessage `json:"@graph"`
}

// linkedThings reads one thing or a list of them. It keeps what can be read of each, whatever is wrong with the rest.
func linkedThings(oneOrList []byte) (things []linkedThing) {
	written := []json.RawMessage{bytes.TrimSpace(oneOrList)}
	if bytes.HasPrefix(written[0], []byte("[")) {
		written = nil
		_ = json.Unmarshal(oneOrList, &written)
	}
	for _, one := range written {
		var thing linkedThing
		if json.Unmarshal(one, &thing.Name) != nil {
			_ = json.Unmarshal(one, &thing)
		}
		things = append(things, thing)
	}
	return things
}

func (c *bylineCollector) readLinkedData(script []byte) {
	if len(script) > maxLinkedDataBytes ||
		!bytes.Contains(script, []byte(`"author"`)) && !bytes.Contains(script, []byte(`"datePublished"`)) {
		return
	}
	things := linkedThings(script)
	for _, thing := range things {
		things = append(things, linkedThings(thing.Graph)...)
	}
	names := map[string]string{}
	for _, thing := range things {
		if thing.ID != "" {
			names[thing.ID] = thing.Name[:min(len(thing.Name), 2*maxAuthorBytes)]
		}
	}
	for _, thing := range things {
		c.linked.addDate(thing.DatePublished)
		if len(c.linked.authors) > 0 {
			continue
		}
		for _, author := range linkedThings(thing.Author) {
			c.linked.addAuthor(unescape([]byte(cmp.Or(author.Name, names[author.ID]))))
		}
	}
}
