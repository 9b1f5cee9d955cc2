package owner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// ownerFeed is a site's exclusions for a feed reader, for as long as the proof holds.
func (s *server) ownerFeed(x *web.Exchange) error {
	claim, err := s.Store.Owners.ProofByFeedKey(x.Ctx, chi.URLParam(x.R, "key"))
	if err != nil {
		return err
	}
	owner, err := s.ownerWith(x.R, claim)
	if err != nil || !owner.Proved {
		return cmp.Or(err, store.ErrNotFound)
	}
	changes, err := s.Store.Owners.History(x.Ctx, owner.Proof, owner.Subject, templates.MaxChangesListed)
	if err != nil {
		return err
	}
	view := s.View(x.R)
	id := view.URL + "/status?site=" + owner.Subject.InURL()
	feed := &web.AtomFeed{
		Language: view.Tag, ID: id, Author: view.PageName(), Updated: view.Policy.At,
		Title: view.T("owner_feed_title", phrase.Text("Name", view.PageName()), phrase.Text("Site", owner.Subject.Unicode())),
	}
	for _, change := range changes {
		title := templates.DescribeChange(view, change)
		feed.Entries = append(feed.Entries, web.AtomEntry{
			ID: id + "#" + entryName(change), Title: title, Updated: change.Since,
			Content: web.AtomContent{Body: title + "\n" + templates.SourceOf(view, change.Exclusion)},
		})
	}
	if len(changes) > 0 {
		feed.Updated = changes[0].Since
	}
	x.W.Header().Set("Content-Type", web.AtomType)
	x.W.Header().Set("Cache-Control", "no-store")
	x.W.Header().Set("X-Robots-Tag", "noindex")
	_ = feed.Encode(x.W) // the reader has gone
	return nil
}

// entryName is not the change's number, since a gap in those would tell of a confidential one.
func entryName(change exclusion.Change) string {
	facts := fmt.Sprintln(change.Since.UnixMilli(), change.Op, change.Source, exclusion.Describe(change.Rule, change.Uses))
	sum := sha256.Sum256([]byte(facts))
	return hex.EncodeToString(sum[:16])
}
