package store

import (
	"context"
	"iter"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Selection says which stored pages are wanted. Its zero value is all that may be shown.
type Selection struct {
	Site site.Site
	// Since goes by when a page was last seen, and with AllVersions by when each version first came.
	Since time.Time
	// AllVersions puts each page's earlier versions before it, and adds the pages that are withdrawn.
	AllVersions bool
	// Borrower, unless it is nil, gets only what it may have.
	Borrower *Borrower
}

const (
	pagesPerRead = 50
	exporting    = "exporting pages"
)

// Pages yields every page that may be shown, with its text and any response.
func (s *Store) Pages(ctx context.Context) iter.Seq2[Page, error] { return s.Select(ctx, Selection{}) }

// Select is Pages for some of them.
func (s *Store) Select(ctx context.Context, wanted Selection) iter.Seq2[Page, error] {
	pages := s.presentPages(ctx, wanted)
	if !wanted.AllVersions {
		return pages
	}
	return func(yield func(Page, error) bool) {
		for page, err := range pages {
			if err != nil {
				yield(Page{}, err)
				return
			}
			for version, err := range s.earlierVersions(ctx, &page, wanted.Borrower) {
				if err != nil {
					yield(Page{}, err)
					return
				}
				if !version.CapturedAt.Before(wanted.Since) && !yield(version, nil) {
					return
				}
			}
			if !page.CapturedAt.Before(wanted.Since) && !yield(page, nil) {
				return
			}
		}
	}
}

func (s *Store) presentPages(ctx context.Context, wanted Selection) iter.Seq2[Page, error] {
	return s.shownPages(ctx, wanted, func(c *conn, after int64) []Page {
		var where db.Where
		where.And(`pages.id > ?`, after)
		if wanted.Site != "" {
			where.And(`site = ?`, wanted.Site)
		}
		if !wanted.Since.IsZero() {
			where.And(`fetched_at >= ?`, wanted.Since)
		}
		query := `SELECT ` + pageColumns + `, body, raw, coalesce(truncated, FALSE) FROM pages JOIN texts ON texts.id = text_id
			LEFT JOIN responses ON responses.id = pages.id WHERE ` + where.SQL() + ` ORDER BY pages.id LIMIT ` + where.Bind(pagesPerRead)
		return db.List(c, func(p *Page) db.Fields { return append(p.fieldsWithText(), &p.Response, &p.Truncated) }, query, where.Args()...)
	})
}

func (s *Store) earlierVersions(ctx context.Context, page *Page, borrower *Borrower) iter.Seq2[Page, error] {
	return s.shownPages(ctx, Selection{Borrower: borrower}, func(c *conn, after int64) []Page {
		versions := c.versionsOf(page, after, pagesPerRead)
		for i := range versions {
			versions[i].Usage = versions[i].Usage.Merge(page.Usage) // what is refused today is refused of the past too
		}
		return versions
	})
}

// shownPages yields what may be shown of the pages that read returns after each ID.
func (s *Store) shownPages(ctx context.Context, wanted Selection, read func(c *conn, after int64) []Page) iter.Seq2[Page, error] {
	var after int64
	return paged(func(Page) ([]Page, error) {
		for {
			c := s.readInBulk(ctx, exporting)
			pages := read(c, after)
			if len(pages) == 0 {
				return nil, c.Err
			}
			after = pages[len(pages)-1].ID
			if pages = c.selected(wanted, pages); len(pages) > 0 || c.Err != nil {
				return pages, c.Err
			}
		}
	})
}

func (c *conn) selected(wanted Selection, pages []Page) []Page {
	if !wanted.AllVersions {
		return c.onlyShown(wanted.Borrower, pages)
	}
	return c.onlyBorrowed(wanted.Borrower, picked(pages, c.released(pages)))
}
