package pages

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// copyOf reads what decides the fate of a stored page.
func copyOf(c *db.Conn, id int64) (stored corpus.Copy, found bool, err error) {
	var page corpus.Page
	found = c.Get(db.Fields{&page.CapturedAt, &stored.IsReleased, &stored.NoArchive, &stored.IsArchived},
		`SELECT coalesce(captured_at, fetched_at), released, no_archive,
			`+onlyInArchive+` OR EXISTS (SELECT 1 FROM versions WHERE page_id = $1) FROM pages WHERE id = $1`, id)
	if !found {
		return stored, false, c.Err
	}
	stored.Policies, err = policies.InForceSince(c, page.CapturedAt)
	return stored, err == nil, err
}

// Drop is for a URL that no longer gives a page to keep. It reports false where none is stored, or a hold keeps it.
func Drop(c *db.Conn, row Row, objection corpus.Objection) (dropped bool, err error) {
	stored, found, err := copyOf(c, row.ID)
	if !found {
		return false, err
	}
	switch stored.Meets(objection) {
	case corpus.Delete:
		fate, err := Delete(c, row)
		return fate == Deleted, err
	case corpus.Withdraw:
		c.Exec(`UPDATE pages SET withdrawn = TRUE, seq = NULL WHERE id = $1`, row.ID)
	case corpus.MarkGone:
		c.Exec(`UPDATE pages SET gone_at = $2, withdrawn = withdrawn OR $3, seq = NULL WHERE id = $1 AND gone_at IS NULL`,
			row.ID, c.Now, !stored.ShowsWhatIsGone())
	case corpus.Shelve:
		c.Exec(`UPDATE pages SET shelved = TRUE, seq = NULL WHERE id = $1 AND NOT shelved`, row.ID)
	}
	addPreferences(c, row.ID, objection.Stated)
	return true, noteHiding(c, db.IDList{row.ID}, c.Now)
}

// DeleteDuplicate deletes a page that another address stands for, unless it belongs to an archive.
func DeleteDuplicate(c *db.Conn, row Row) (deleted bool, err error) {
	stored, found, err := copyOf(c, row.ID)
	if !found || stored.IsInArchive() {
		return false, err
	}
	fate, err := Delete(c, row)
	return fate == Deleted, err
}

// BringBack shows the shelved pages again that today's policy allows, unless robots.txt still disallows them.
func (s *Store) BringBack(ctx context.Context) error {
	isShelved := func(row Row) bool { return row.shelved && row.Outcome != frontier.Disallowed }
	return s.forSites(ctx, func(name site.Site) error { return s.Walk(ctx, "bringing back pages", name, isShelved, bringBack) })
}

func bringBack(c *db.Conn, row Row) error {
	stored, found, err := copyOf(c, row.ID)
	if !found {
		return err
	}
	if !stored.MayReturn(row.usage) {
		frontier.ReadInFull(c, row.ID) // its next visit decides
		return nil
	}
	c.Exec(`UPDATE pages SET shelved = FALSE, seq = NULL WHERE id = $1`, row.ID)
	if slices.Contains([]frontier.Outcome{frontier.NoIndex, frontier.UseRefused, frontier.OffTopic}, row.Outcome) {
		frontier.DropValidators(c, row.ID, frontier.Kept)
	}
	return nil
}
