package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// A rule that was stored with tracking parameters keeps its spelling, and is also
// found by its plain path. Raise trackingEdition whenever site.TrackingParameter grows.
const (
	trackingEdition         = 1
	trackingCounter counter = "tracking_edition"
)

func plainPathOf(rule site.Rule) sql.NullString {
	plain := rule.Plain().Path
	return sql.NullString{String: plain, Valid: plain != rule.Path}
}

// spellingsOf returns a rule, and those in force that differ from it only in tracking parameters.
func (c *conn) spellingsOf(rule site.Rule) []site.Rule {
	others := db.List(c, ruleFields, `SELECT DISTINCT scope, site, path FROM exclusions WHERE site = $1 AND plain_path = $2 AND scope = $3`,
		rule.Site, rule.Path, rule.Scope)
	return append(others, rule)
}

func (c *conn) hasOlderSpelling(rule site.Rule, source Source) bool {
	return rule.Path != "" &&
		c.Exists(`SELECT 1 FROM exclusions WHERE site = $1 AND plain_path = $2 AND scope = $3 AND source = $4 AND uses = 0`,
			rule.Site, rule.Path, rule.Scope, source)
}

// learnTracking makes older exclusions ignore today's tracking parameters, and delete the pages that they missed.
func (s *Store) learnTracking(ctx context.Context) error {
	const op = "applying the list of tracking parameters"
	r := s.readInBulk(ctx, op)
	if r.counter(trackingCounter) >= trackingEdition {
		return r.Err
	}
	queried := db.List(r, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE path LIKE '%?%' OR path LIKE '%;%'`)
	err := forEach(ctx, s, op, queried, func(c *conn, e Exclusion) {
		if plain := plainPathOf(e.Rule); plain.Valid {
			c.Exec(`UPDATE exclusions SET plain_path = $6 WHERE `+oneExclusion, e.key(plain)...)
			c.deleteAgain(e)
		}
	})
	if err != nil {
		return err
	}
	pages := db.List(r, idAndURL, `SELECT id, url FROM pages
		WHERE site IN (SELECT site FROM exclusions WHERE path <> '') AND (url LIKE '%?%' OR url LIKE '%;%')`)
	if r.Err != nil {
		return r.Err
	}
	err = forEach(ctx, s, op, pages, func(c *conn, row urlRow) {
		for _, e := range c.checkOne(row.url) {
			c.deleteAgain(e)
		}
	})
	if err != nil {
		return err
	}
	return s.record(ctx, trackingCounter, trackingEdition)
}

// deleteAgain schedules another deletion for an exclusion that covers more than it did, with the usual grace.
func (c *conn) deleteAgain(e Exclusion) {
	if !e.hides || e.Path == "" {
		return
	}
	if e.Source == FromCase && c.Exec(`UPDATE cases SET `+restartDeletion+` WHERE id IN (SELECT case_id FROM case_targets WHERE `+oneTarget+` AND `+inForce+`)`,
		e.Site, e.Path, e.Scope) > 0 {
		return
	}
	due := c.Now.Add(time.Duration(c.terms().Crawl.RemovalGrace))
	c.Exec(`UPDATE exclusions SET purge_at = $6 WHERE purge_at IS NULL AND `+oneExclusion, e.key(due)...)
}
