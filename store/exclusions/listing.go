package exclusions

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	keyOrder = `site, path, scope, source, uses`
	afterKey = `(` + keyOrder + `) > ($1, $2, $3, $4, $5)`
)

// asCursor makes a key that came in a link fit for a query.
func asCursor(e exclusion.Exclusion) exclusion.Exclusion {
	e.Site, e.Path = db.Storable(e.Site), db.Storable(e.Path)
	e.Scope, e.Source = db.Storable(e.Scope), db.Storable(e.Source)
	return e
}

// All yields every exclusion in key order.
func (s *Store) All(ctx context.Context) iter.Seq2[exclusion.Exclusion, error] {
	return db.Paged(func(last exclusion.Exclusion) ([]exclusion.Exclusion, error) { return s.Find(ctx, "", last, 2000) })
}

// Find returns, in key order, the exclusions after one whose sites have
// text in their names, with those of any domain above a site of that name.
func (s *Store) Find(ctx context.Context, text string, after exclusion.Exclusion, limit int) (found []exclusion.Exclusion, err error) {
	c := s.db.ReadInBulk(ctx, "finding exclusions")
	text, after = db.Storable(text), asCursor(after)
	if text == "" {
		found = list(c, afterKey+` ORDER BY `+keyOrder+` LIMIT $6`, Key(after, limit)...)
		return found, c.Err
	}
	lines, err := s.nameLines(ctx)
	if err != nil {
		return nil, err
	}
	read := func(names []site.Site, condition string) []exclusion.Exclusion {
		return list(c, `site {texts $6} AND `+afterKey+` AND `+condition+` ORDER BY `+keyOrder+` LIMIT $7`, Key(after, db.Texts(names), limit)...)
	}
	if strings.Contains(string(after.Site)+" "+after.Site.Unicode(), text) {
		found = read([]site.Site{after.Site}, `TRUE`) // the page before may have ended within it
	}
	for from, batch := after.Site, limit; len(found) < limit; batch *= 4 {
		names := firstContaining(lines, text, from, batch)
		found = append(found, read(names, `TRUE`)...)
		if len(names) < batch {
			break
		}
		from = names[batch-1]
	}
	if name, err := site.Parse(text); err == nil {
		above := slices.DeleteFunc(name.Home().RuleSites(), func(parent site.Site) bool { return len(parent) >= len(name) })
		found = append(found, read(above, `path = '' AND scope = 'domain'`)...)
	}
	slices.SortStableFunc(found, func(a, b exclusion.Exclusion) int { return cmp.Compare(a.Site, b.Site) })
	return found[:min(len(found), limit)], c.Err
}

// Where returns the exclusions that meet a condition.
func Where(c *db.Conn, condition string, args ...any) ([]exclusion.Exclusion, error) {
	found := list(c, condition, args...)
	return found, c.Err
}

// Narrow returns those that refuse only some uses.
func Narrow(c *db.Conn) ([]exclusion.Exclusion, error) { return Where(c, `uses <> 0`) }

// HasNarrowExclusions reports whether any exclusion refuses only some uses.
func (s *Store) HasNarrowExclusions(ctx context.Context) (bool, error) {
	c := s.db.Read(ctx, "looking for exclusions of some uses")
	found := c.Exists(`SELECT 1 FROM exclusions WHERE uses <> 0`)
	return found, c.Err
}
