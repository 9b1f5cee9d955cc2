package owner

import (
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// ownerFeed is a site's exclusions for a feed reader, for as long as the proof holds.
func (s *server) ownerFeed(w http.ResponseWriter, r *http.Request) {
	feed, err := s.feedFor(r)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", web.AtomType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Robots-Tag", "noindex")
	_ = feed.Encode(w) // the reader has gone
}

func (s *server) feedFor(r *http.Request) (*web.AtomFeed, error) {
	claim, err := s.Store.Owners.ProofByFeedKey(r.Context(), chi.URLParam(r, "key"))
	if err != nil {
		return nil, err
	}
	owner, err := s.ownerWith(r, claim)
	if err != nil {
		return nil, err
	}
	if !owner.Proved {
		return nil, store.ErrNotFound
	}
	changes, err := s.Store.Owners.History(r.Context(), owner.Proof, owner.Subject, templates.MaxChangesListed)
	view := s.View(r)
	id := view.URL + "/status?site=" + owner.Subject.InURL()
	feed := &web.AtomFeed{
		Language: view.Tag, ID: id, Author: view.PageName(), Updated: view.Policy.At,
		Title: view.T("owner_feed_title", phrase.Text("Name", view.PageName()), phrase.Text("Site", owner.Subject.Unicode())),
	}
	for _, change := range changes {
		title := templates.DescribeChange(view, change)
		feed.Entries = append(feed.Entries, web.AtomEntry{
			ID: fmt.Sprint(id, "#", change.Seq), Title: title, Updated: change.Since,
			Content: web.AtomContent{Body: title + "\n" + templates.SourceOf(view, change.Exclusion)},
		})
	}
	if len(changes) > 0 {
		feed.Updated = changes[0].Since
	}
	return feed, err
}
