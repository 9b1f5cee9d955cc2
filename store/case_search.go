package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Messages have no index, which would be one more place to erase them from. So a search reads only so many.
const messagesPerSearch = 30_000

// Mentions is the cases that a search has found.
type Mentions struct {
	cases db.IDList
	// Oldest is the case at which the reading of messages stopped, or 0 if it reached the end.
	Oldest int64
}

// FindCases finds cases by their number, or by part of an address or a message.
// Given the Oldest of an earlier search, it goes on through the messages before that case.
func (s *Store) FindCases(ctx context.Context, text string, before int64) (*Mentions, error) {
	c := s.readInBulk(ctx, "searching cases")
	found, end := &Mentions{}, cmp.Or(before, math.MaxInt64)
	if before == 0 {
		found.cases = c.casesNamed(text)
	}
	last := db.Value[int64](c, `SELECT case_id FROM messages WHERE case_id < $1 ORDER BY case_id DESC LIMIT 1 OFFSET $2`, end, messagesPerSearch)
	if c.Exists(`SELECT 1 FROM messages WHERE case_id < $1`, last) {
		found.Oldest = last
	}
	for _, spelling := range spellingsIgnoringCase(text) {
		found.cases = append(found.cases, db.Column[int64](c, `SELECT DISTINCT case_id FROM messages
			WHERE case_id >= $1 AND case_id < $2 AND body {like} $3 ESCAPE '\'`, found.Oldest, end, db.Containing(spelling))...)
	}
	return found, c.Err
}

func (c *conn) casesNamed(text string) db.IDList {
	number, _ := strconv.ParseInt(strings.TrimPrefix(text, "#"), 10, 64) // 0 is no case's
	if rule, err := site.RequestedRule(text); err == nil {
		text = rule.Target()
	}
	return append(db.Column[int64](c, `SELECT DISTINCT case_id FROM case_targets WHERE site || path {like} $1 ESCAPE '\'`, db.Containing(text)), number)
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
