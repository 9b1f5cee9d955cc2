package sqlite

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/words"
)

// matchExpression needs no escaping, since folded words hold no punctuation.
func matchExpression(query words.Query) string {
	terms := make([]string, len(query))
	for i, term := range query {
		terms[i] = "(" + strings.Join(spellingsOf(term), " OR ") + ")"
	}
	return strings.Join(terms, " AND ")
}

func spellingsOf(term words.Term) []string {
	spellings := []string{phraseOf(term.Words, term.IsPrefix)}
	if term.Joined != nil && !slices.Equal(term.Joined, term.Words) {
		spellings = append(spellings, phraseOf(term.Joined, term.IsPrefix))
	}
	if len(term.Joined) < 2 {
		return spellings
	}
	// A text that hyphenates a word of the phrase has that word in another column, out of order.
	each := make([]string, len(term.Joined))
	for i, word := range term.Joined {
		each[i] = phraseOf([]string{word}, term.IsPrefix && i == len(each)-1)
	}
	return append(spellings, "joined : ("+strings.Join(each, " OR ")+") AND "+strings.Join(each, " AND "))
}

func phraseOf(list []string, endsInPrefix bool) string {
	phrase := `"` + strings.Join(list, " ") + `"`
	if endsInPrefix {
		return phrase + "*"
	}
	return phrase
}
