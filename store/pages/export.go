package pages

import (
	"context"
	"iter"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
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
	// ForOwner selects every copy of Site's pages that its owner may have, hidden ones too, and without responses.
	ForOwner bool
	// Borrower, unless it is nil, gets only what it may have.
	Borrower *corpus.Borrower
	// OnUnread, if set, is called for each page that is left out until its site's files have been read.
	OnUnread func()
}

const pagesPerRead = 50

// Select yields the wanted pages that may be shown, with their text and any response.
func (s *Store) Select(ctx context.Context, wanted Selection) iter.Seq2[corpus.Page, error] {
	if wanted.ForOwner {
		return s.ownersCopies(ctx, wanted.Site)
	}
	pages := s.presentPages(ctx, wanted)
	if !wanted.AllVersions {
		return pages
	}
	return func(yield func(corpus.Page, error) bool) {
		for page, err := range pages {
			if err != nil {
				yield(corpus.Page{}, err)
				return
			}
			for version, err := range s.earlierVersions(ctx, &page, wanted.Borrower) {
				if err != nil {
					yield(corpus.Page{}, err)
					return
				}
				isWanted := !version.NoArchive && !version.CapturedAt.Before(wanted.Since) // only a borrower finds one marked
				if isWanted && !yield(version, nil) {
					return
				}
			}
			if !page.CapturedAt.Before(wanted.Since) && !yield(page, nil) {
				return
			}
		}
	}
}

func (s *Store) presentPages(ctx context.Context, wanted Selection) iter.Seq2[corpus.Page, error] {
	return s.shownPages(ctx, wanted, func(c *db.Conn, after int64) []corpus.Page {
		var where db.Where
		where.And(`pages.id > ?`, after)
		if wanted.Site != "" {
			where.And(`site = ?`, wanted.Site)
		}
		if !wanted.Since.IsZero() {
			where.And(`fetched_at >= ?`, wanted.Since)
		}
		query := `SELECT ` + columns + `, body, raw, coalesce(truncated, FALSE) FROM pages JOIN texts ON texts.id = text_id
			LEFT JOIN responses ON responses.id = pages.id WHERE ` + where.SQL() + ` ORDER BY pages.id LIMIT ` + where.Bind(pagesPerRead)
		return db.List(c, func(p *corpus.Page) db.Fields { return append(fieldsWithText(p), &p.Response, &p.Truncated) }, query, where.Args()...)
	})
}

func (s *Store) earlierVersions(ctx context.Context, page *corpus.Page, borrower *corpus.Borrower) iter.Seq2[corpus.Page, error] {
	return s.shownPages(ctx, Selection{Borrower: borrower}, func(c *db.Conn, after int64) []corpus.Page {
		if page.NoArchive {
			return nil // it has some only if the bot was renamed
		}
		versions := versionsOf(c, page, after, pagesPerRead)
		for i := range versions {
			versions[i].Usage = versions[i].Usage.Merge(page.Usage) // what is refused today is refused of the past too
			versions[i].Addressed = versions[i].Addressed.With(page.Addressed)
		}
		return versions
	})
}

// shownPages yields what may be shown of the pages that read returns after each ID.
func (s *Store) shownPages(ctx context.Context, wanted Selection, read func(c *db.Conn, after int64) []corpus.Page) iter.Seq2[corpus.Page, error] {
	var after int64
	return db.Paged(func(corpus.Page) ([]corpus.Page, error) {
		for {
			c := s.db.ReadInBulk(ctx, "exporting pages")
			pages := read(c, after)
			if len(pages) == 0 {
				return nil, c.Err
			}
			after = pages[len(pages)-1].ID
			shown, err := s.onlyShown(ctx, c, pages, wanted)
			if err != nil || len(shown) > 0 {
				return shown, err
			}
		}
	})
}
