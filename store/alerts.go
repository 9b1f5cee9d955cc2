package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// alertOfOwnedSites tells staff of opt-outs that may not be the proven owner's
// own. A flood of one site's sections raises one alert an hour.
func (c *conn) alertOfOwnedSites(optOuts []Change) {
	if len(optOuts) == 0 {
		return
	}
	var names db.TextList
	for _, optOut := range optOuts {
		names = append(names, db.Texts(optOut.Site.Home().RuleSites())...)
	}
	proofs := db.List(c, (*Proof).fields, `SELECT `+proofColumns+` FROM proofs WHERE site {texts $1} AND expires_at > $2`, names, c.Now)
	for _, optOut := range optOuts {
		if !slices.ContainsFunc(proofs, func(p Proof) bool { return p.Covers(optOut.Site, c.Now) }) {
			continue
		}
		if optOut.Path != "" && c.Exists(`SELECT 1 `+alertsSince+` AND site = $3`, OwnedOptOut, c.Now.Add(-time.Hour), optOut.Site) {
			continue
		}
		c.Exec(`INSERT INTO announcements (at, event, number, next_at) VALUES ($1, $2, $3, $1)`, c.Now, OwnedOptOut, optOut.Seq)
	}
}

const alertsSince = `FROM announcements JOIN changes ON seq = number WHERE event = $1 AND announcements.at > $2`

// OwnedOptOuts returns the latest opt-outs of sites with a proven owner that are still in force.
func (s *Store) OwnedOptOuts(ctx context.Context, since time.Time, limit int) ([]Exclusion, error) {
	c := s.readInBulk(ctx, "listing opt-outs of owned sites")
	optOuts := db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions
		WHERE source = 'form' AND (site, path, since) IN (SELECT site, path, changes.at `+alertsSince+`) ORDER BY since DESC LIMIT $3`, OwnedOptOut, since, limit)
	return optOuts, c.Err
}
