package words

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits on a query. Each prefix costs the index a merge of every word that it starts.
const (
	MaxQueryBytes = 500
	maxPrefixes   = 16
)

// Query is terms that must all occur.
type Query []Term

// Term is words that must follow each other.
type Term struct {
	Words []string
	// IsPrefix says that the last word may go on.
	IsPrefix bool
	// Joined is the same with each hyphenated word written as one, which finds it
	// however it is hyphenated. It is nil for a script without spaces.
	Joined []string
}

// ParseQuery reads words that must all occur. Double quotes make a phrase, a
// final * makes a prefix, and nothing else has any meaning.
func ParseQuery(text string) (Query, error) {
	if len(text) > MaxQueryBytes {
		return nil, fmt.Errorf("it may have up to %d bytes", MaxQueryBytes)
	}
	var query Query
	prefixes := 0
	for _, typed := range typedTerms(text) {
		term, hasWords := parseTerm(typed)
		if !hasWords || slices.ContainsFunc(query, term.equals) {
			continue
		}
		if term.IsPrefix {
			prefixes++
		}
		query = append(query, term)
	}
	if len(query) == 0 {
		return nil, fmt.Errorf("it needs a word, in up to %d bytes", MaxQueryBytes)
	}
	if prefixes > maxPrefixes {
		return nil, fmt.Errorf("it may have up to %d words that end in * or are a single Chinese, Japanese or Korean character", maxPrefixes)
	}
	return query, nil
}

var curlyQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)

func typedTerms(text string) (terms []string) {
	text = strings.ReplaceAll(curlyQuotes.Replace(text), `"*`, `*"`)
	for i, part := range strings.Split(text, `"`) {
		if quoted := i%2 == 1; quoted {
			terms = append(terms, part)
		} else {
			terms = append(terms, strings.Fields(part)...)
		}
	}
	return terms
}

func parseTerm(typed string) (term Term, hasWords bool) {
	split := Split(typed)
	term = Term{Words: strings.Fields(split.InOrder), IsPrefix: strings.HasSuffix(typed, "*")}
	count := len(term.Words)
	if count == 0 {
		return term, false
	}
	// A run without spaces may go on in the page, where its last character then starts a pair.
	if last, _ := utf8.DecodeRuneInString(term.Words[count-1]); isUnspaced(last) {
		term.IsPrefix = count == 1 || !IsPair(term.Words[count-2])
		if !term.IsPrefix {
			term.Words = term.Words[:count-1]
		}
		return term, true
	}
	term.Joined = strings.Fields(split.withoutHyphens().InOrder)
	return term, true
}

func (t Term) equals(other Term) bool {
	return slices.Equal(t.Words, other.Words) && t.IsPrefix == other.IsPrefix && slices.Equal(t.Joined, other.Joined)
}

// Match reports whether each term is in the title or the body, and where in the
// body the first one that it has starts.
func (q Query) Match(title, body string) (bodyOffset int, matches bool) {
	titleWords, bodyWords := Split(title), Split(body)
	placed := false
	for _, term := range q {
		offset, inBody := term.find(bodyWords)
		if inBody && !placed {
			bodyOffset, placed = offset, true
		}
		if _, inTitle := term.find(titleWords); !inBody && !inTitle {
			return 0, false
		}
	}
	return bodyOffset, true
}

func (t Term) find(text Words) (offset int, found bool) {
	offset, found = t.findIn(text, t.Words)
	if found || t.Joined == nil {
		return offset, found
	}
	offset, found = t.findIn(text, t.Joined)
	if found {
		return offset, true
	}
	return t.findIn(text.withoutHyphens(), t.Joined)
}

func (t Term) findIn(text Words, spelling []string) (offset int, found bool) {
	wanted := " " + strings.Join(spelling, " ")
	if !t.IsPrefix {
		wanted += " "
	}
	before, _, found := strings.Cut(text.InOrder, wanted)
	if !found {
		return 0, false
	}
	return int(text.starts[strings.Count(before, " ")]), true
}
