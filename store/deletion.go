package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Purge does now all the deleting of pages that is due, and erases what it deleted.
func (s *Store) Purge(ctx context.Context) error {
	if err := s.DeleteTakedowns(ctx); err != nil {
		return err
	}
	if err := s.DeleteDuePages(ctx); err != nil {
		return err
	}
	return s.Erase(ctx)
}

// DeleteDuePages deletes the pages of exclusions whose grace is over, and those past their own expiry.
func (s *Store) DeleteDuePages(ctx context.Context) error {
	for {
		c := s.read(ctx, "looking for pages to delete")
		due := db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE purge_at <= $1 LIMIT 100`, c.Now)
		if c.Err != nil {
			return c.Err
		}
		if len(due) == 0 {
			return s.deleteExpired(ctx)
		}
		for _, e := range due {
			if err := s.deleteExcluded(ctx, e); err != nil {
				return err
			}
		}
	}
}

const dueExclusion = oneExclusion + ` AND purge_at <= $6`

func (s *Store) deleteExcluded(ctx context.Context, e Exclusion) error {
	const op = "deleting excluded pages"
	r := s.read(ctx, op)
	// The pages are the built-in crawler's, and stay unless it is stopped.
	stopsCrawler := e.Uses.Overlaps(r.terms().Bot.UseSet())
	started, err := r.Now, r.Err
	if stopsCrawler && err == nil {
		isStillDue := func(c *conn) bool {
			return c.Get(db.Fields{new(int)}, `SELECT 1 FROM exclusions WHERE `+dueExclusion+` {lock}`, e.key(c.Now)...)
		}
		err = s.deleteVersions(ctx, []site.Rule{e.Rule}, versionDeletion{op: op, isStillDue: isStillDue, spare: func(c *conn) { c.noteSpared(e) }})
	}
	if stopsCrawler && err == nil {
		err = s.walkCovered(ctx, op, []site.Rule{e.Rule}, func(c *conn, row urlRow) { c.deleteIfStillDue(e, row) })
	}
	if err != nil {
		return err
	}
	return s.write(ctx, op, db.Background, func(c *conn) error {
		// A later time means that a hold has ended meanwhile, and the walk starts again.
		c.Exec(`UPDATE exclusions SET purge_at = NULL WHERE `+dueExclusion, e.key(started)...)
		if e.Source == FromOwner || e.Source == FromCase {
			c.awaitErasure()
		}
		return nil
	})
}

func (c *conn) deleteIfStillDue(e Exclusion, row urlRow) {
	var dueAt time.Time
	if !c.Get(db.Fields{&dueAt}, `SELECT purge_at FROM exclusions WHERE `+dueExclusion+` {lock}`, e.key(c.Now)...) {
		return
	}
	if c.deleteExcludedPage(row, e.keepsURLs()) {
		c.countDeletion(row.url.Site, noCase, dueAt)
		c.Exec(`UPDATE exclusions SET deleted = deleted + 1, erasure = $6 WHERE `+oneExclusion, e.key(c.counter(owedCounter))...)
	} else if row.stored && c.isHeld(row) {
		c.noteSpared(e)
	}
}

func (c *conn) noteSpared(e Exclusion) {
	c.Exec(`UPDATE exclusions SET spared = TRUE WHERE `+oneExclusion, e.key()...)
}

// keepsURLs reports whether the exclusion's URLs stay known, so that lifting it queues
// them again. Those below a takedown may themselves say what had to go.
func (e Exclusion) keepsURLs() bool {
	return e.Scope == site.ScopeURL || e.Scope == site.ScopePrefix && e.Source != FromCase
}

// countDeletion adds a page to the site's history.
func (c *conn) countDeletion(name site.Site, caseID int64, dueAt time.Time) {
	c.Exec(`INSERT INTO deletions (site, case_id, due_at, at, pages) VALUES ($1, $2, $3, $4, 1)
		ON CONFLICT (site, case_id, due_at) DO UPDATE SET pages = deletions.pages + 1, at = excluded.at`, name, caseID, dueAt, c.Now)
}

// walkCovered passes each known URL under the rules to apply.
func (s *Store) walkCovered(ctx context.Context, op db.Operation, rules []site.Rule, apply func(*conn, urlRow)) error {
	r := s.readInBulk(ctx, op)
	for name, rules := range r.rulesBySite(rules) {
		if err := s.walkSite(ctx, op, name, coveredBy(rules), apply); err != nil {
			return err
		}
	}
	return r.Err
}

// deleteExcludedPage reports whether there was a page. Its URL goes too, unless
// the crawl needs it to start again if the exclusion is lifted: a seed, a home
// page, or with keepURL any.
func (c *conn) deleteExcludedPage(row urlRow, keepURL bool) (deleted bool) {
	deleted = c.deletePage(row)
	const pageless = `id = $1 AND NOT EXISTS (SELECT 1 FROM pages WHERE pages.id = urls.id)`
	needed := keepURL || row.url.Target == "/"
	if !needed && c.Exec(`DELETE FROM urls WHERE NOT seeded AND `+pageless, row.id) > 0 {
		c.frontier().countDiscovered(row.url.Site, -1)
		return deleted
	}
	c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL, etag = NULL, modified = NULL, digest = NULL, revisit = 0,
		leads_to = NULL, leads_to_site = NULL, cause = '', detail = '', shape = NULL WHERE `+pageless, row.id, Excluded)
	return deleted
}

func (s *Store) deleteExpired(ctx context.Context) error {
	const op = "deleting expired pages"
	for after := int64(0); ; {
		r := s.readInBulk(ctx, op)
		rows := db.List(r, idAndURL, `SELECT id, url FROM pages WHERE expires_at <= $1 AND id + 0 > $2 ORDER BY id + 0 LIMIT $3`, r.Now, after, rowsPerRead)
		if len(rows) == 0 {
			return r.Err
		}
		after = rows[len(rows)-1].id
		err := forEach(ctx, s, op, rows, func(c *conn, row urlRow) {
			if c.deletePage(row) {
				c.frontier().dropValidators(row.id, NoIndex)
			}
		})
		if err != nil {
			return err
		}
	}
}
