package postgres

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/internal/words"
)

// A tsvector holds under 1 MiB. Each of words.MaxCharacters costs at most five
// bytes of lexeme, which leaves room for the places of only this many words.
const placesKept = 8000

// lexemeOf shortens a pair of characters to its first and a letter that stands for its second.
func lexemeOf(word string) string {
	if !words.IsPair(word) {
		return word
	}
	second, length := utf8.DecodeLastRuneInString(word)
	return word[:len(word)-length] + string('a'+second%26)
}

// vectorOf needs no escaping, since folded words hold no punctuation.
func vectorOf(title, body string) string {
	var vector strings.Builder
	place, seen := 0, map[string]bool{}
	add := func(list, weight string) {
		for word := range strings.FieldsSeq(list) {
			lexeme := lexemeOf(word)
			place++
			switch {
			case place <= placesKept:
				vector.WriteString("'" + lexeme + "':" + strconv.Itoa(place) + weight + " ")
			case !seen[lexeme]:
				vector.WriteString("'" + lexeme + "' ")
				seen[lexeme] = true
			}
		}
	}
	titleWords, bodyWords := words.Split(title), words.Split(body)
	add(titleWords.InOrder+titleWords.Joined, "A")
	add(bodyWords.InOrder+bodyWords.Joined, "")
	return vector.String()
}

// queriesOf returns a tsquery for the texts that have all of a query's words, and one for those with some.
func queriesOf(query words.Query) (all, some string) {
	terms := make([]string, len(query))
	for i, term := range query {
		star := ""
		if term.IsPrefix {
			star = ":*"
		}
		lexemes := make([]string, len(term.Words))
		for j, word := range term.Words {
			lexemes[j] = "'" + lexemeOf(word) + "'"
		}
		terms[i] = strings.Join(lexemes, " & ") + star
		if term.Joined != "" {
			terms[i] = "(" + terms[i] + " | '" + term.Joined + "'" + star + ")"
		}
	}
	all = strings.Join(terms, " & ")
	return all, strings.ReplaceAll(all, "&", "|")
}
