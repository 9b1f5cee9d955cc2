package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// MaxQueryBytes is the longest search query.
const MaxQueryBytes = 500

// ErrBadQuery means a search query is too long or has no words.
var ErrBadQuery = errors.New("bad search query")

// Hit is a page found by a search, without its text.
type Hit struct {
	Page
	Snippet string
}

// phrasesOf reads a query as words that must all occur. Quoted or hyphenated
// words must be adjacent; nothing else has any meaning.
func phrasesOf(query string) (phrases [][]string) {
	for i, part := range strings.Split(query, `"`) {
		groups := []string{part}
		if i%2 == 0 {
			groups = strings.Fields(part)
		}
		for _, group := range groups {
			words := strings.FieldsFunc(group, func(r rune) bool {
				return !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '.' && r != '-'
			})
			if strings.Trim(strings.Join(words, ""), ".-") != "" {
				phrases = append(phrases, words)
			}
		}
	}
	return phrases
}

func quotePhrases(phrases [][]string) string {
	quoted := make([]string, len(phrases))
	for i, words := range phrases {
		quoted[i] = `"` + strings.Join(words, " ") + `"`
	}
	return strings.Join(quoted, " ")
}

// Search returns the best pages that may be shown, one for each distinct text.
// A non-empty within keeps to one site.
func (s *Store) Search(ctx context.Context, query string, within site.Site, limit int) ([]Hit, error) {
	phrases := phrasesOf(query)
	if len(query) > MaxQueryBytes || len(phrases) == 0 {
		return nil, fmt.Errorf("%w: it needs a word and may have up to %d bytes", ErrBadQuery, MaxQueryBytes)
	}
	c := s.read(ctx)
	match := quotePhrases(phrases)
	var hits []Hit
	// Hidden pages are only known by asking, so ever longer runs of the ranking are read.
	for offset, size := 0, 4*limit; len(hits) < limit; offset, size = offset+size, 4*size {
		ranked := column[int64](c, c.dialect.search.rank, match, size, offset)
		for ids := range slices.Chunk(ranked, urlsPerLookUp) {
			hits = c.appendHits(hits, ids, match, within, limit)
		}
		if len(ranked) < size {
			break
		}
	}
	return hits, c.err
}

func (c *conn) appendHits(hits []Hit, ranked []int64, match string, within site.Site, limit int) []Hit {
	if len(hits) == limit {
		return hits
	}
	best := map[int64]Page{}
	for _, page := range c.onlyShown(list(c, (*Page).fields, `SELECT `+pageColumns+` FROM pages
		WHERE text_id {ids $1} AND ($2 = '' OR site = $2) ORDER BY length(pages.url) DESC, pages.id DESC`, idList(ranked), within)) {
		best[page.textID] = page // the shortest URL comes last
	}
	for _, id := range ranked {
		if page, found := best[id]; found && len(hits) < limit {
			hits = append(hits, Hit{Page: page, Snippet: c.snippet(&page, match)})
		}
	}
	return hits
}

func (c *conn) snippet(page *Page, match string) string {
	if page.NoSnippet {
		return ""
	}
	// Text without spaces could make thirty "words" very long.
	limit := 400
	if page.MaxSnippet > 0 {
		limit = min(limit, page.MaxSnippet)
	}
	snippet := []rune(strings.Join(strings.Fields(value[string](c, c.dialect.search.snippet, match, page.textID)), " "))
	return string(snippet[:min(len(snippet), limit)])
}
