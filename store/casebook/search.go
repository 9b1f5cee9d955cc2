package casebook

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The words of cases have no index, which would be one more place to erase them from. So a search reads only so many.
const casesPerSearch = 10_000

// Mentions is the cases that a search has found.
type Mentions struct {
	cases db.IDList
	// Oldest is the last case that was read, or 0 if there is none before it.
	Oldest int64
}

// Find finds any case by its number or the start of an address, and the latest ones by any part
// of an address or a message. Given the Oldest of an earlier search, it goes on before that case.
func (s *Store) Find(ctx context.Context, text string, before int64) (*Mentions, error) {
	c := s.db.ReadInBulk(ctx, "searching cases")
	found, address := &Mentions{}, text
	rule, err := site.RequestedRule(text)
	if err == nil {
		address = rule.Target()
	}
	if before == 0 {
		number, _ := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64) // 0 is no case's
		found.cases = append(casesUnder(c, rule), number)
		before = db.Value[int64](c, `SELECT coalesce(max(id), 0) + 1 FROM cases`)
	}
	if before-casesPerSearch > 1 {
		found.Oldest = before - casesPerSearch
	}
	read := func(table, column, piece string) {
		found.cases = append(found.cases, db.Column[int64](c, `SELECT DISTINCT case_id FROM `+table+`
			WHERE case_id >= $1 AND case_id < $2 AND `+column+` {like} $3 ESCAPE '\'`, found.Oldest, before, db.Containing(piece))...)
	}
	read("case_targets", "site || path", address)
	for _, spelling := range spellingsIgnoringCase(text) {
		read("messages", "body", spelling)
	}
	return found, c.Err
}

func casesUnder(c *db.Conn, rule site.Rule) db.IDList {
	return db.Column[int64](c, `SELECT DISTINCT case_id FROM case_targets WHERE site = $1 AND substr(path, 1, $2) = $3`,
		rule.Site, len(rule.Path), rule.Path)
}

// spellingsIgnoringCase has the usual spellings of the letters outside ASCII, since {like} ignores case only within it.
func spellingsIgnoringCase(text string) []string {
	spellings := []string{text, strings.ToLower(text), strings.ToUpper(text), cases.Title(language.Und).String(text)}
	for i, spelling := range spellings {
		spellings[i] = strings.Map(lowerASCII, spelling)
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

func lowerASCII(letter rune) rune {
	if letter > unicode.MaxASCII {
		return letter
	}
	return unicode.ToLower(letter)
}
