package pages

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// hideReserved consults one origin's files at a time, since they can be large.
func (s *showing) hideReserved(c *db.Conn, pages []corpus.Page, borrower *corpus.Borrower) error {
	terms, err := policies.Terms(c)
	if err != nil {
		return err
	}
	audience := corpus.AudienceOf(terms, borrower)
	if len(audience.Readers) == 0 {
		return nil
	}
	s.wish = frontier.Wish{
		Bot:      terms.Bot,
		Readers:  slices.DeleteFunc(slices.Clone(audience.Readers), func(r reservation.Reader) bool { return !r.Mines() }),
		Fresh:    sitefile.FreshAt(c.Now, sitefile.Life),
		Licences: map[site.Origin][]reservation.Wanted{},
	}
	for root, places := range s.shownByOrigin(pages) {
		origin, err := frontier.OriginOf(c, root)
		if err != nil {
			return err
		}
		wordOn := audience.Consult(origin.Held)
		for _, i := range places {
			word := wordOn(&pages[i])
			s.hidden[i] = word.Reserved || word.Unread
			s.unread[i] = word.Unread && !word.Reserved
			s.wish.Licences[root.Origin()] = append(s.wish.Licences[root.Origin()], word.Licences...)
		}
		s.consulted = append(s.consulted, root)
	}
	return nil
}

// shownByOrigin returns the places of the pages that nothing hides so far.
func (s *showing) shownByOrigin(pages []corpus.Page) map[site.URL][]int {
	places := map[site.URL][]int{}
	for i, page := range pages {
		if !s.hidden[i] {
			root := page.URL.At("/")
			places[root] = append(places[root], i)
		}
	}
	return places
}

// askForFiles has the missing and old files read that a mining reader needs.
// A store that cannot be written still gives its pages, and the next reader asks again.
func (s *Store) askForFiles(ctx context.Context, shown showing) {
	if len(shown.wish.Readers) > 0 {
		_, _ = frontier.New(s.db).WantFiles(ctx, shown.wish, shown.consulted)
	}
}
