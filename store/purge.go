package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Purge deletes the pages of approved cases, of exclusions whose grace is over
// and those past their own expiry, and then clears them from the store's files.
func (s *Store) Purge(ctx context.Context) error {
	if err := s.purgeCases(ctx); err != nil {
		return err
	}
	for {
		c := s.read(ctx)
		due := list(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE purge_at <= $1 LIMIT 100`, c.now)
		if c.err != nil {
			return c.err
		}
		if len(due) == 0 {
			break
		}
		for _, e := range due {
			if err := s.purgeExclusion(ctx, e); err != nil {
				return err
			}
		}
	}
	if err := s.purgeExpired(ctx); err != nil {
		return err
	}
	return s.scrub(ctx)
}

const dueExclusion = `site = $1 AND path = $2 AND scope = $3 AND source = $4 AND purge_at <= $5`

func (s *Store) purgeExclusion(ctx context.Context, e Exclusion) error {
	err := s.deleteCovered(ctx, []site.Rule{e.Rule}, func(c *conn, rows []urlRow) {
		if c.exists(`SELECT 1 FROM exclusions WHERE `+dueExclusion, e.Site, e.Path, e.Scope, e.Source, c.now) {
			deleted := c.forget(rows, e.Path != "" && e.Source != FromCase)
			c.exec(`UPDATE exclusions SET deleted = deleted + $6 WHERE `+dueExclusion, e.Site, e.Path, e.Scope, e.Source, c.now, deleted)
		}
	})
	if err == nil {
		_, err = s.exec(ctx, background, `UPDATE exclusions SET purge_at = NULL WHERE `+dueExclusion, e.Site, e.Path, e.Scope, e.Source, s.Now())
	}
	return err
}

// deleteCovered passes the URLs under the rules to remove, a few at a time.
func (s *Store) deleteCovered(ctx context.Context, rules []site.Rule, remove func(*conn, []urlRow)) error {
	r := s.read(ctx)
	for name, rules := range r.rulesBySite(rules) {
		if err := s.walkSite(ctx, name, coveredBy(rules), remove); err != nil {
			return err
		}
	}
	return r.err
}

// forget deletes one site's pages, and returns how many there were. Their URLs
// go too, apart from those that the crawl needs to start again if the exclusion
// is lifted: seeds and home pages, or with keepURLs all of them.
func (c *conn) forget(rows []urlRow, keepURLs bool) (pages int) {
	pages = c.deletePages(rows)
	const pageless = `id {ids $1} AND NOT EXISTS (SELECT 1 FROM pages WHERE pages.id = urls.id)`
	needless := slices.DeleteFunc(slices.Clone(rows), func(row urlRow) bool { return keepURLs || row.url.Target == "/" })
	forgotten := c.exec(`DELETE FROM urls WHERE NOT seeded AND `+pageless, idsOf(needless))
	c.exec(`UPDATE urls SET outcome = $2, due_at = NULL, etag = NULL, modified = NULL, digest = NULL, revisit = 0 WHERE `+pageless, idsOf(rows), Excluded)
	c.exec(`UPDATE sites SET discovered = {greatest}(discovered - $2, 0) WHERE site = $1`, rows[0].url.Site, forgotten)
	return pages
}

func (s *Store) purgeExpired(ctx context.Context) error {
	for after := int64(0); ; {
		r := s.read(ctx)
		rows := list(r, idAndURL, `SELECT id, url FROM pages WHERE expires_at <= $1 AND id + 0 > $2 ORDER BY id + 0 LIMIT $3`, r.now, after, rowsPerSweepStep)
		if len(rows) == 0 {
			return r.err
		}
		after = rows[len(rows)-1].id
		err := s.write(ctx, background, func(c *conn) error {
			c.deletePages(rows)
			c.exec(`UPDATE urls SET outcome = $2, etag = NULL, modified = NULL WHERE id {ids $1}`, idsOf(rows), NoIndex)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

// obliterate is for what a person was promised is gone.
func (s *Store) obliterate(ctx context.Context) error {
	if err := s.engine.wipeGaps(ctx); err != nil {
		return err
	}
	return s.engine.scrub(ctx)
}

func (s *Store) scrub(ctx context.Context) error {
	c := s.read(ctx)
	pending := c.counter(scrubCounter)
	if pending == 0 {
		return c.err
	}
	if err := s.engine.scrub(ctx); err != nil {
		return err
	}
	_, err := s.exec(ctx, background, `UPDATE counters SET value = 0 WHERE name = $1 AND value = $2`, scrubCounter, pending)
	return err
}
