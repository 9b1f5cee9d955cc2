package pages

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// A page's hidden_at follows the exclusions and the policy, so that hidden pages can be counted quickly.
// It decides nothing: readers and deletions judge each page anew.

const notingHidden = "noting which pages are hidden"

// noted is a page with what its hidden_at is, and should be.
type noted struct {
	corpus.Page
	hiddenAt, shouldBe time.Time
}

func (n *noted) isOutOfDate() bool { return n.hiddenAt.IsZero() != n.shouldBe.IsZero() }

// readNoted judges the pages that meet a condition. None counts as hidden from before a time.
func readNoted(c *db.Conn, notBefore time.Time, condition string, args ...any) ([]noted, error) {
	found := db.List(c, func(n *noted) db.Fields { return append(fields(&n.Page), &n.hiddenAt) },
		`SELECT `+columns+`, hidden_at FROM pages WHERE `+condition, args...)
	pages := make([]corpus.Page, len(found))
	for i := range found {
		pages[i] = found[i].Page
	}
	since, err := leftToStaffSince(c, pages, notBefore)
	if err != nil {
		return nil, err
	}
	for i := range found {
		found[i].shouldBe = since[i]
	}
	return found, nil
}

func leftToStaffSince(c *db.Conn, pages []corpus.Page, notBefore time.Time) (since []time.Time, err error) {
	facts, err := factsOf(c, pages)
	if err != nil {
		return nil, err
	}
	for i := range pages {
		facts[i].Verdict = asImportedWithoutCase(c, facts[i].Verdict)
		since = append(since, pages[i].LeftToStaffSince(facts[i], notBefore))
	}
	return since, c.Err
}

// asImportedWithoutCase tells apart the takedowns that came from a list, whose pages no case will delete.
func asImportedWithoutCase(c *db.Conn, verdict exclusion.Verdict) exclusion.Verdict {
	const itsCase = `SELECT 1 FROM case_targets WHERE site = $1 AND path = $2 AND scope = $3 AND excluded_at IS NOT NULL AND lifted_at IS NULL`
	verdict = slices.Clone(verdict)
	for i, e := range verdict {
		if e.Source == exclusion.FromCase && !c.Exists(itsCase, e.Site, e.Path, e.Scope) {
			verdict[i].Source = exclusion.FromImport
		}
	}
	return verdict
}

// noteHiding also tells the page feed of each page that has gone or come back.
func noteHiding(c *db.Conn, ids db.IDList, notBefore time.Time) error {
	found, err := readNoted(c, notBefore, `id {ids $1}`, ids)
	for _, page := range found {
		if page.isOutOfDate() {
			c.Exec(`UPDATE pages SET hidden_at = $2, seq = NULL WHERE id = $1`, page.ID, page.shouldBe)
		}
	}
	return err
}

// NoteHidden brings a site's count of hidden pages up to date, after a change at some time.
func (s *Store) NoteHidden(ctx context.Context, name site.Site, changedAt time.Time) error {
	batch := db.Batch[int64]{Op: notingHidden, Stride: 16, Do: func(c *db.Conn, ids []int64) (int, error) {
		frontier.LockSites(c, name)
		return 0, noteHiding(c, ids, changedAt)
	}}
	for after := int64(0); ; {
		found, err := readNoted(s.db.ReadInBulk(ctx, notingHidden), changedAt, `site = $1 AND id > $2 ORDER BY id LIMIT $3`, name, after, db.RowsPerRead)
		if err != nil || len(found) == 0 {
			return err
		}
		after, batch.Items = found[len(found)-1].ID, nil
		for _, page := range found {
			if page.isOutOfDate() {
				batch.Items = append(batch.Items, page.ID)
			}
		}
		if _, err := batch.Run(ctx, s.db); err != nil {
			return err
		}
	}
}

// NoteAllHidden is NoteHidden for every site.
func (s *Store) NoteAllHidden(ctx context.Context, changedAt time.Time) error {
	return s.forSites(ctx, func(name site.Site) error { return s.NoteHidden(ctx, name, changedAt) })
}

// Hidden counts, by site, the pages that an exclusion or a setting hides. The sites with the most come first.
// An empty name stands for every site.
func (s *Store) Hidden(ctx context.Context, name site.Site) (corpus.Surplus, error) {
	c := s.db.ReadInBulk(ctx, "counting hidden pages")
	var where db.Where
	where.And(`hidden_at IS NOT NULL`)
	if name != "" {
		where.And(`site = ?`, name)
	}
	sites := db.List(c, func(s *corpus.SiteSurplus) db.Fields { return db.Fields{&s.Site, &s.Pages, &s.Since} },
		`SELECT site, count(*), min(hidden_at) FROM pages WHERE `+where.SQL()+` GROUP BY site ORDER BY count(*) DESC, site`, where.Args()...)
	return sites, c.Err
}
