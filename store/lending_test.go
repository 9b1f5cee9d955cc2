package store_test

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/pages"
)

func TestAnOlderStoresPagesAreReadInFullBeforeAnotherBotGetsThem(t *testing.T) {
	r := upgraded(t, 12, `
		INSERT INTO texts (id, digest, title, body) VALUES (1, 'digest', '', 'words');
		INSERT INTO sites (site, reversed) VALUES ('a.test', 'test.a.');
		INSERT INTO urls (id, site, url, outcome, seeded, listing, priority, depth, max_depth, hops, etag)
			VALUES (1, 'a.test', 'https://a.test/', 'kept', TRUE, FALSE, 5, 0, 5, 0, 'tag');
		INSERT INTO pages (id, site, url, text_id, title, description, language, usage, no_archive, no_snippet, max_snippet, fetched_at)
			SELECT id, site, url, 1, '', '', '', '', FALSE, FALSE, 0, 1 FROM urls`)
	count := func(borrower *corpus.Borrower) (selected int) {
		for _, err := range r.Pages.Select(t.Context(), pages.Selection{Borrower: borrower}) {
			testbed.Must(t, err)
			selected++
		}
		return selected
	}
	search := usage.SetOf(usage.Search)
	selected := []int{count(nil), count(&corpus.Borrower{Uses: search}), count(&corpus.Borrower{Name: "OtherBot", Uses: search})}
	testbed.Equal(t, "pages for the crawler, for a use and for another bot", selected, []int{1, 1, 0})
	testbed.Equal(t, "validators", testbed.Count(t, r.address, `SELECT count(etag) FROM urls`), 0)
}
