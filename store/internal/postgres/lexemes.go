package postgres

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/internal/domain/words"
)

const (
	// A tsvector holds under 1 MiB, so only the first words have their places kept, for ranking.
	maxVectorBytes = 1_000_000
	placesKept     = 8000
	bytesPerPlace  = 5
	// A text whose words do not all fit has this lexeme, which makes it a candidate for every query.
	overflow = "'*'"
)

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
	v := vector{seen: map[string]bool{}}
	titleWords, bodyWords := words.Split(title), words.Split(body)
	v.addAll(titleWords.InOrder+titleWords.Joined, "A")
	v.addAll(bodyWords.InOrder+bodyWords.Joined, "")
	if v.bytes > maxVectorBytes {
		v.text.WriteString(overflow)
	}
	return v.text.String()
}

// vector is a tsvector that is being written.
type vector struct {
	text strings.Builder
	// bytes is what the server will need to store it.
	place, bytes int
	seen         map[string]bool
}

func (v *vector) addAll(list, weight string) {
	for word := range strings.FieldsSeq(list) {
		if v.bytes > maxVectorBytes {
			return
		}
		lexeme := lexemeOf(word)
		v.place++
		switch {
		case v.place <= placesKept:
			v.text.WriteString("'" + lexeme + "':" + strconv.Itoa(v.place) + weight + " ")
			v.bytes += len(lexeme) + bytesPerPlace
		case !v.seen[lexeme]:
			v.text.WriteString("'" + lexeme + "' ")
			v.bytes += len(lexeme)
			v.seen[lexeme] = true
		}
	}
}

// queriesOf returns a tsquery for the texts that may have all of a query's words, and one for those with some.
func queriesOf(query words.Query) (all, some string) {
	terms := make([]string, len(query))
	for i, term := range query {
		terms[i] = allOf(term.Words, term.IsPrefix)
		if term.Joined != nil {
			terms[i] = "(" + terms[i] + " | " + allOf(term.Joined, term.IsPrefix) + ")"
		}
	}
	all = strings.Join(terms, " & ")
	return all + " | " + overflow, strings.ReplaceAll(all, "&", "|")
}

func allOf(list []string, endsInPrefix bool) string {
	lexemes := make([]string, len(list))
	for i, word := range list {
		lexemes[i] = "'" + lexemeOf(word) + "'"
	}
	if endsInPrefix {
		lexemes[len(lexemes)-1] += ":*"
	}
	return strings.Join(lexemes, " & ")
}
