package store

import (
	"context"
	"encoding/json"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	usesChangedCounter counter = "uses_changed" // the last policy that changed the built-in crawler's uses
	usesAppliedCounter counter = "uses_applied" // the last of those that the queue and the stored pages reflect
)

// adoptUses starts the grace of the exclusions that stop the built-in crawler only under its new uses.
func (c *conn) adoptUses(before usage.Set, next policy.Policy, version int64) {
	after := next.Bot.UseSet()
	if before == after {
		return
	}
	for _, refused := range db.Column[usage.Set](c, `SELECT DISTINCT uses FROM exclusions WHERE uses <> 0`) {
		if refused.Overlaps(after) && !refused.Overlaps(before) {
			c.Exec(`UPDATE exclusions SET purge_at = $2 WHERE uses <> 0 AND uses = $1 AND hides`, int64(refused), c.Now.Add(next.Crawl.RemovalGrace.Std()))
		}
	}
	c.raise(usesChangedCounter, version)
}

// ApplyUses judges the queue and every stored page again, if the built-in crawler's uses have
// changed. Nothing waits for it: the gate and every reader of pages ask the policy themselves.
func (s *Store) ApplyUses(ctx context.Context, judgeOf func(policy.Bot, Origin) Judge) error {
	const op = "applying the crawler's new uses"
	r := s.read(ctx, op)
	version := r.counter(usesChangedCounter)
	if version <= r.counter(usesAppliedCounter) {
		return r.Err
	}
	r = s.readInBulk(ctx, op)
	bot := r.terms().Bot
	narrow := db.List(r, ruleFields, `SELECT scope, site, path FROM exclusions WHERE uses <> 0`)
	if r.Err != nil {
		return r.Err
	}
	if err := s.reviewRules(ctx, narrow); err != nil {
		return err
	}
	for after := site.Site(""); r.Get(db.Fields{&after}, `SELECT site FROM pages WHERE site > $1 ORDER BY site LIMIT 1`, after); {
		for _, root := range r.rootsIn("url", "site", after) {
			if err := s.judgeOrigin(ctx, root, bot, judgeOf); err != nil {
				return err
			}
		}
	}
	if r.Err != nil {
		return r.Err
	}
	return s.record(ctx, usesAppliedCounter, version)
}

func (s *Store) judgeOrigin(ctx context.Context, address string, bot policy.Bot, judgeOf func(policy.Bot, Origin) Judge) error {
	root, err := site.ParseAny(address)
	if err != nil {
		return nil //nolint:nilerr // the pages of an origin that is refused today are not shown
	}
	origin, err := s.Origin(ctx, root)
	if err != nil {
		return err
	}
	err = s.ApplyRules(ctx, origin.Root, judgeOf(bot, origin))
	if err == nil && origin.IsTDMRepUnknown() {
		err = s.ListPagesAgain(ctx, origin.Root) // whether they are shown depends on the uses
	}
	if err != nil || !bot.Mines() || !origin.TDMRepReadAt.IsZero() {
		return err
	}
	// Its pages were stored without a look at tdmrep.json. Revisiting one of them reads that first.
	return s.write(ctx, "bringing a revisit forward", db.Background, func(c *conn) error {
		c.frontier().lockSites(root.Site)
		start := origin.Root.String()
		c.Exec(`UPDATE urls SET due_at = {least}(coalesce(due_at, $4), $4) WHERE id = (SELECT id FROM urls JOIN pages USING (id)
			WHERE urls.site = $1 AND urls.url >= $2 AND urls.url < $3 ORDER BY urls.url LIMIT 1)`, root.Site, start, db.AfterPrefix(start), c.Now)
		c.frontier().wake(root.Site)
		return nil
	})
}

// addPreferences adds to what a stored page has stated. A refusal stays until the page is read in full again.
func (c *conn) addPreferences(id int64, stated usage.Preferences) {
	var stored usage.Preferences
	if stated == stored || !c.Get(db.Fields{(*usageColumn)(&stored)}, `SELECT usage FROM pages WHERE id = $1`, id) {
		return
	}
	merged := stored.Merge(stated)
	if merged == stored {
		return
	}
	text, err := json.Marshal(merged)
	c.Fail(err)
	c.Exec(`UPDATE pages SET usage = $2, seq = NULL WHERE id = $1`, id, string(text))
}
