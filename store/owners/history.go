package owners

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// History returns the latest changes to a site's exclusions that its owner may see, newest first.
// Subdomains that the proof covers are in it while an alert of their opt-out is kept.
func (s *Store) History(ctx context.Context, p *proof.Proof, name site.Site, limit int) ([]exclusion.Change, error) {
	c := s.db.ReadInBulk(ctx, "reading a site's history")
	alerted := db.Column[site.Site](c, `SELECT DISTINCT site `+alertsSince, audit.OwnedOptOut, 0)
	below := slices.DeleteFunc(alerted, func(other site.Site) bool { return !other.Within(name) || !p.Covers(other, c.Now) })
	names, sources := db.Texts(append(below, name)), db.Texts(exclusion.OpenSources)
	changes, err := exclusions.ChangesWhere(c, `site {texts $1} AND source {texts $2} ORDER BY seq DESC LIMIT $3`, names, sources, limit)
	if err != nil {
		return nil, err
	}
	changes = creditLifts(c, changes)
	operators, err := exclusions.ChangesWhere(c, `site {texts $1} AND path = '' AND NOT (source {texts $2}) ORDER BY seq`, names, sources)
	changes = append(changes, exclusion.HistoryToldToOwner(operators)...)
	slices.SortFunc(changes, func(a, b exclusion.Change) int { return cmp.Compare(b.Seq, a.Seq) })
	return changes[:min(len(changes), limit)], err
}

// putBack stands for the source of a change that undid a lift on trial.
const putBack exclusion.Source = "put_back"

// creditLifts credits each lift, and the undoing of one on trial, to whoever made it, in place of the exclusion's source.
func creditLifts(c *db.Conn, changes []exclusion.Change) []exclusion.Change {
	for i, change := range changes {
		switch {
		case change.Source == exclusion.FromDNS: // only its record adds or lifts it
		case change.Op == exclusion.OpRemove:
			changes[i].Source = lifterAt(c, change.Site, change.Since)
		case isPutBack(c, change):
			changes[i].Source = putBack
		}
	}
	// One lift may have ended the exclusions of two sources.
	return slices.CompactFunc(changes, func(a, b exclusion.Change) bool {
		return a.Op == b.Op && a.Since.Equal(b.Since) && a.IsSameAs(b.Exclusion)
	})
}

func isPutBack(c *db.Conn, change exclusion.Change) bool {
	return c.Exists(`SELECT 1 FROM audit JOIN audit_topics USING (id) WHERE site <> '' AND site = $1 AND at = $2 AND action = $3 AND actor = $4`,
		change.Site, change.Since, audit.Exclude, byFailedTrial.Actor)
}

func lifterAt(c *db.Conn, name site.Site, at time.Time) exclusion.Source {
	actor := db.Value[string](c, `SELECT actor FROM audit JOIN audit_topics USING (id) WHERE site <> '' AND site = $1 AND at = $2 AND action = $3`, name, at, audit.Lift)
	switch actor {
	case audit.ByOwner.Actor:
		return exclusion.FromOwner
	case audit.ByUndo.Actor:
		return exclusion.FromForm
	}
	return exclusion.FromStaff
}
