package lists

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

var (
	bullet = regexp.MustCompile(`^(?:[-*•–—·]|\d{1,4}[.)])\s+`)
	// What a path with a space in it ends in, and a remark after an address does not.
	pathEnd = regexp.MustCompile(`(?:\.\w{2,5}|/\S*)$`)
)

// eachAddress gives visit a row for each address in a row's cell.
func eachAddress(r row, visit func(row)) {
	cell := r.cells[addressColumn]
	// With a scope beside it, as in our own export, a comma can be anywhere in a path.
	isOne := !strings.ContainsAny(cell, " \t\n\u00a0") &&
		(!strings.ContainsAny(cell, ",;") || r.cells[scopeColumn] != "" && hasPath(cell))
	if r.err != nil || isOne || strings.TrimSpace(cell) == "" {
		visit(r)
		return
	}
	isException := false
	for offset, line := range strings.Split(cell, "\n") {
		one := r
		one.line += offset
		addresses, err := addressesOn(line)
		one.err = err
		if err != nil {
			addresses = []string{strings.TrimSpace(line)}
		}
		isException = amongExceptions(line, isException)
		if isException {
			one.mark = one.mark.with(mark{standing: void})
		}
		for _, address := range addresses {
			one.cells[addressColumn] = address
			visit(one)
		}
	}
}

// addressesOn refuses a line that has words among its addresses, since those may say "except".
func addressesOn(line string) ([]string, error) {
	line = bullet.ReplaceAllString(strings.TrimSpace(line), "")
	if isOtherSyntax(line) {
		return []string{line}, nil
	}
	words, err := wordsOn(line)
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0 && line != "":
		return nil, site.NotASite
	case len(words) < 2:
		return words, nil
	case !slices.ContainsFunc(words, isWord):
		words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], ".") // as a sentence ends
		return words, nil
	case !slices.ContainsFunc(words, isAddress):
		return nil, site.NotASite
	case hasPath(words[0]) && pathEnd.MatchString(line) && !slices.ContainsFunc(words[1:], isKnownAddress) &&
		!qualifier.MatchString(line[strings.IndexAny(line+" ", " \t"):]):
		return []string{line}, nil
	}
	return nil, AmongWords
}

func isWord(word string) bool {
	return !strings.ContainsAny(word, ".:") || strings.HasSuffix(word, ":") || isAddress(word) && hasUnknownEnding(word) && !hasPath(word)
}

// wordsOn parts a line at spaces and commas. A comma within a path parts two addresses only
// if both have a scheme, and belongs to the path if only the first has one.
func wordsOn(line string) (words []string, err error) {
	hasScheme := func(word string) bool { return strings.Contains(word, "://") }
	mayHaveComma := func(word string) bool { return hasPath(word) || strings.Contains(word, "?") }
	for field := range strings.FieldsSeq(line) {
		pieces := site.SplitAll(field)
		before := pieces[:max(0, len(pieces)-1)]
		switch {
		case field == "and", field == "&":
		case !slices.ContainsFunc(before, mayHaveComma):
			words = append(words, pieces...)
		case hasScheme(pieces[0]) && !slices.ContainsFunc(pieces[1:], hasScheme):
			words = append(words, strings.TrimRight(field, ",;"))
		case strings.Count(field, "://") == len(pieces) && !strings.Contains(strings.Join(before, ""), "?"):
			words = append(words, pieces...)
		default:
			return nil, AmbiguousSplit
		}
	}
	return words, nil
}

func isKnownAddress(word string) bool { return isAddress(word) && !hasUnknownEnding(word) }

// holdsAddresses is true of a cell with one address, or with a list of them.
func holdsAddresses(cell string) bool {
	if !strings.ContainsAny(cell, " \t\n,;") {
		return isAddress(cell)
	}
	for line := range strings.Lines(cell) {
		if addresses, err := addressesOn(line); errors.Is(err, AmbiguousSplit) || slices.ContainsFunc(addresses, isAddress) {
			return true
		}
	}
	return false
}
