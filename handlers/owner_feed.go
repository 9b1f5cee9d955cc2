package handlers

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

type atomFeed struct {
	XMLName  xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	Language string      `xml:"xml:lang,attr"`
	ID       string      `xml:"id"`
	Title    string      `xml:"title"`
	Updated  time.Time   `xml:"updated"`
	Author   string      `xml:"author>name"`
	Entries  []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Content string    `xml:"content"`
}

// ownerFeed is a site's exclusions for a feed reader, for as long as the proof holds.
func (p *public) ownerFeed(w http.ResponseWriter, r *http.Request) {
	feed, err := p.feedFor(r)
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Robots-Tag", "noindex")
	_, _ = io.WriteString(w, xml.Header) // the reader has gone
	_ = xml.NewEncoder(w).Encode(feed)
}

func (p *public) feedFor(r *http.Request) (*atomFeed, error) {
	claim, err := p.Store.ProofByFeedKey(r.Context(), chi.URLParam(r, "key"))
	if err != nil {
		return nil, err
	}
	owner, err := p.ownerWith(r, claim)
	if err != nil {
		return nil, err
	}
	if !owner.Proved {
		return nil, store.ErrNotFound
	}
	changes, err := p.Store.OwnersHistory(r.Context(), owner.Proof, owner.Subject, templates.MaxChangesListed)
	view := p.View(r)
	id := view.URL + "/status?site=" + owner.Subject.InURL()
	feed := &atomFeed{
		Language: view.Tag, ID: id, Author: view.Policy.Bot.Name, Updated: view.Policy.At,
		Title: view.T("owner_feed_title", view.BotName(), phrase.Text("Site", owner.Subject.Unicode())),
	}
	for _, change := range changes {
		title := templates.DescribeChange(view, change)
		feed.Entries = append(feed.Entries, atomEntry{
			ID: fmt.Sprint(id, "#", change.Seq), Title: title, Updated: change.Since, Content: title + "\n" + templates.SourceOf(view, change.Exclusion),
		})
	}
	if len(changes) > 0 {
		feed.Updated = changes[0].Since
	}
	return feed, err
}
