package pages

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/words"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// A site's owner may have every stored page that is not confidential, hidden or not. All that they are
// told follows from those pages alone. So the order is by address, since IDs have gaps. And a search
// reads the pages themselves, since the index ranks each text against all others, confidential ones too.

const listingForOwner = "listing an owner's pages"

// ErrNotListed means that the operator has excluded the whole site, so its owner is told nothing of stored pages.
var ErrNotListed = errors.New("the site's stored pages are not listed for its owner")

// OwnersQuery asks for one part of a site's list.
type OwnersQuery struct {
	Site site.Site
	// After is the Next of the part before, or empty.
	After string
	// Words, unless it is nil, must all be in a page's address, title, description, author or text.
	Words words.Query
	// The part ends when it has this many pages or bytes of addresses, or has taken this long.
	MostPages, MostAddressBytes int
	MostTime                    time.Duration
}

// OwnersList is one part of a site's list.
type OwnersList struct {
	Pages []Listed
	// Next is empty in the last part.
	Next string
}

// Listed is a page in its owner's list.
type Listed struct {
	corpus.StoredPage
	// Snippet is empty unless words were searched for.
	Snippet         string
	EarlierVersions int
}

// AnyForOwner returns ErrNotListed, or whether a site's list has a page.
func (s *Store) AnyForOwner(ctx context.Context, name site.Site) (bool, error) {
	for _, err := range s.ownersPages(ctx, name, "") {
		return err == nil, err
	}
	return false, nil
}

// ListForOwner returns ErrNotListed, or a site's pages in the order of their addresses.
// It leaves out those that the owner has had deleted, which may take a moment to go.
func (s *Store) ListForOwner(ctx context.Context, query OwnersQuery) (list OwnersList, err error) {
	c := s.db.ReadInBulk(ctx, listingForOwner)
	due, err := exclusions.Where(c, `site = $1 AND source = $2 AND purge_at <= $3`, query.Site, exclusion.FromOwner, c.Now)
	if err != nil {
		return list, err
	}
	beingDeleted := site.CoverageOf(exclusion.RulesOf(due))
	started, addressBytes, last := time.Now(), 0, ""
	for page, err := range s.ownersPages(ctx, query.Site, query.After) {
		if err != nil {
			return list, err
		}
		isOver := len(list.Pages) >= query.MostPages || addressBytes >= query.MostAddressBytes || time.Since(started) >= query.MostTime
		if isOver && last != "" {
			list.Next = last
			break
		}
		last = page.address
		snippet, matches := match(query.Words, &page.Page)
		if matches && !beingDeleted.Covers(page.URL) {
			page.Text = ""
			list.Pages = append(list.Pages, Listed{StoredPage: corpus.StoredPage{Page: page.Page}, Snippet: snippet})
			addressBytes += len(page.address)
		}
	}
	return list, describe(s.db.ReadInBulk(ctx, listingForOwner), list.Pages)
}

func match(terms words.Query, page *corpus.Page) (snippet string, matches bool) {
	if terms == nil {
		return "", true
	}
	labels := strings.Join([]string{page.URL.Readable(), page.Title, page.Description, page.Author}, "\n")
	offset, matches := terms.Match(labels, page.Text)
	if !matches {
		return "", false
	}
	return words.Snippet(page.Text, offset, snippetLength), true
}

// describe adds whether each page is hidden, and how many earlier versions it has.
func describe(c *db.Conn, listed []Listed) error {
	pages := make([]corpus.Page, len(listed))
	for i := range listed {
		pages[i] = listed[i].Page
	}
	stored, err := withVisibility(c, pages)
	if err != nil {
		return err
	}
	for i, page := range stored {
		listed[i].Hidden = page.Hidden
		listed[i].EarlierVersions = db.Value[int](c, `SELECT count(*) FROM versions WHERE page_id = $1`, page.ID)
	}
	return c.Err
}

// ownersCopies yields each page that a site's owner may have, after its earlier versions.
func (s *Store) ownersCopies(ctx context.Context, name site.Site) iter.Seq2[corpus.Page, error] {
	return func(yield func(corpus.Page, error) bool) {
		for page, err := range s.ownersPages(ctx, name, "") {
			if err != nil {
				yield(corpus.Page{}, err)
				return
			}
			if page.hasVersions && !s.yieldVersions(ctx, &page.Page, yield) {
				return
			}
			if !yield(page.Page, nil) {
				return
			}
		}
	}
}

func (s *Store) yieldVersions(ctx context.Context, page *corpus.Page, yield func(corpus.Page, error) bool) (goOn bool) {
	versions := db.Paged(func(last corpus.Page) ([]corpus.Page, error) {
		c := s.db.ReadInBulk(ctx, listingForOwner)
		some := versionsOf(c, page, last.ID, pagesPerRead)
		return some, c.Err
	})
	for version, err := range versions {
		if !yield(version, err) || err != nil {
			return false
		}
	}
	return true
}

// ownersPage is a page with its text.
type ownersPage struct {
	corpus.Page
	// address is the URL as the store spells and sorts it.
	address     string
	hasVersions bool
}

func (p *ownersPage) fields() db.Fields {
	return append(fieldsWithText(&p.Page), &p.address, &p.hasVersions)
}

// ownersPages yields the pages after an address that are not confidential.
// That is asked anew every few pages, since a download can outlast a decision.
func (s *Store) ownersPages(ctx context.Context, name site.Site, after string) iter.Seq2[ownersPage, error] {
	return db.Paged(func(ownersPage) ([]ownersPage, error) {
		for {
			found, last, err := readOwnersPages(s.db.ReadInBulk(ctx, listingForOwner), name, after)
			if err != nil || last == "" {
				return nil, err
			}
			after = last
			if len(found) > 0 {
				return found, nil
			}
		}
	})
}

// readOwnersPages also returns the last address that it looked at, which may be confidential and is empty at the end.
func readOwnersPages(c *db.Conn, name site.Site, after string) (found []ownersPage, last string, err error) {
	var id int64
	var ids db.IDList
	c.Each(db.Fields{&id, &last}, func() { ids = append(ids, id) }, `SELECT id, urls.url FROM urls JOIN pages USING (id)
		WHERE urls.site = $1 AND urls.url > $2 ORDER BY urls.url LIMIT $3`, name, after, pagesPerRead)
	secrets, err := confidentialAmong(c, name, ids)
	if err != nil {
		return nil, "", err
	}
	if secrets.AllCopies {
		return nil, "", ErrNotListed
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return slices.Contains(secrets.IDs, id) })
	found = db.List(c, (*ownersPage).fields, `SELECT `+columns+`, body, urls.url, EXISTS (SELECT 1 FROM versions WHERE page_id = pages.id)
		FROM pages JOIN urls USING (id) JOIN texts ON texts.id = text_id WHERE pages.id {ids $1}`, ids)
	slices.SortFunc(found, func(a, b ownersPage) int { return strings.Compare(a.address, b.address) })
	return found, last, c.Err
}
