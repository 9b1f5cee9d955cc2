package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// shown reports for each page whether it is released and not withdrawn.
func (c *conn) shown(pages []Page) []bool {
	shown := c.released(pages)
	for i, page := range pages {
		shown[i] = shown[i] && !page.Withdrawn
	}
	return shown
}

// released reports for each page whether today's exclusions, its expiry and its preferences
// let it out for the built-in crawler's uses. A page is hidden with its canonical URL too.
func (c *conn) released(pages []Page) []bool {
	uses := c.terms().Bot.UseSet()
	released := c.usable(pages, uses, func(v Verdict) bool { return v.For(uses).Hidden() })
	for i, page := range pages {
		released[i] = released[i] && page.URL != site.URL{} && (page.ExpiresAt.IsZero() || page.ExpiresAt.After(c.Now))
	}
	return released
}

// onlyShown leaves out what the borrower may not have too, unless that is nil.
func (c *conn) onlyShown(borrower *Borrower, pages []Page) []Page {
	return c.onlyBorrowed(borrower, picked(pages, c.shown(pages)))
}

func (c *conn) onlyBorrowed(borrower *Borrower, pages []Page) []Page {
	if borrower == nil {
		return pages
	}
	return picked(pages, c.mayBorrow(*borrower, pages))
}

func picked(pages []Page, isPicked []bool) (kept []Page) {
	for i, page := range pages {
		if isPicked[i] {
			kept = append(kept, page)
		}
	}
	return kept
}

// usable is false of a page that refuses one of the uses, may have done so, or has a verdict that withholds it.
func (c *conn) usable(pages []Page, uses usage.Set, withholds func(Verdict) bool) []bool {
	usable, listed := make([]bool, len(pages)), uses.List()
	var unknown []site.Origin
	if slices.ContainsFunc(listed, usage.Use.IsMining) {
		unknown = c.originsWithUnknownTDMRep(pages)
	}
	var urls []site.URL
	var pageOf []int
	for i, page := range pages {
		usable[i] = !page.Usage.RefusesAny(listed) && (len(unknown) == 0 || !slices.Contains(unknown, page.URL.Origin()))
		urls, pageOf = append(urls, page.URL), append(pageOf, i)
		if page.Canonical != (site.URL{}) {
			urls, pageOf = append(urls, page.Canonical), append(pageOf, i)
		}
	}
	for i, verdict := range c.checkEveryUse(urls) {
		if withholds(verdict) || c.Err != nil {
			usable[pageOf[i]] = false
		}
	}
	return usable
}

func (c *conn) originsWithUnknownTDMRep(pages []Page) []site.Origin {
	names := make(db.TextList, len(pages))
	for i, page := range pages {
		names[i] = string(page.URL.Site)
	}
	return db.Column[site.Origin](c, `SELECT origin FROM origins WHERE site {texts $1} AND tdmrep_failures > 0 AND tdmrep_read_at IS NULL`, names)
}

// Borrower is a reader of the built-in crawler's pages that has uses, and maybe a name, of its own.
type Borrower struct {
	Uses usage.Set
	// ReadRobots, unless it is nil, says what an origin's robots.txt allows it.
	ReadRobots func(file []byte) (allows func(site.URL) bool)
}

// MayBorrow reports for each stored page whether the borrower could have fetched and kept it itself.
func (s *Store) MayBorrow(ctx context.Context, borrower Borrower, pages []Page) ([]bool, error) {
	c := s.readInBulk(ctx, "checking pages for another bot")
	allowed := c.mayBorrow(borrower, pages)
	return allowed, c.Err
}

// mayBorrow heeds any exclusion of the borrower's uses, since the built-in crawler may have gone on fetching under it.
func (c *conn) mayBorrow(borrower Borrower, pages []Page) []bool {
	allowed := c.usable(pages, borrower.Uses, func(v Verdict) bool { return v.For(borrower.Uses).Excluded() })
	if borrower.ReadRobots == nil {
		return allowed
	}
	allows := map[site.Origin]func(site.URL) bool{}
	for i, page := range pages {
		if !allowed[i] {
			continue
		}
		origin := page.URL.Origin()
		if allows[origin] == nil {
			var body []byte
			c.Get(db.Fields{&body}, `SELECT robots FROM origins WHERE site = $1 AND origin = $2`, page.URL.Site, origin)
			allows[origin] = borrower.ReadRobots(body)
		}
		allowed[i] = c.Err == nil && allows[origin](page.URL)
	}
	return allowed
}

// ListPagesAgain gives an origin's pages new entries in the page feed, which says whether each is shown.
func (s *Store) ListPagesAgain(ctx context.Context, root site.URL) error {
	isItsPage := func(row urlRow) bool { return row.stored && row.url.Origin() == root.Origin() }
	return s.walkSite(ctx, "listing pages again", root.Site, isItsPage, func(c *conn, row urlRow) {
		c.Exec(`UPDATE pages SET seq = NULL WHERE id = $1`, row.id)
	})
}
