package lists

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/site"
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
	isOne := !strings.ContainsAny(cell, " \t\n\u00a0") && (!strings.ContainsAny(cell, ",;") || r.cells[scopeColumn] != "" && hasPath(cell))
	if r.err != nil || isOne || strings.TrimSpace(cell) == "" {
		visit(r)
		return
	}
	for offset, line := range strings.Split(cell, "\n") {
		one := r
		one.line += offset
		addresses, err := addressesOn(line)
		if one.err = err; err != nil {
			addresses = []string{strings.TrimSpace(line)}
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
	words := slices.DeleteFunc(site.SplitAll(line), func(word string) bool { return word == "and" || word == "&" })
	isWord := func(word string) bool {
		return !strings.ContainsAny(word, ".:") || isAddress(word) && hasUnknownEnding(word) && !hasPath(word)
	}
	switch {
	case len(words) == 0 && line != "":
		return nil, site.NotASite
	case len(words) < 2, !slices.ContainsFunc(words, isWord):
		return words, nil
	case !slices.ContainsFunc(words, isAddress):
		return nil, site.NotASite
	case hasPath(words[0]) && pathEnd.MatchString(line) && !slices.ContainsFunc(words[1:], isKnownAddress):
		return []string{line}, nil
	}
	return nil, AmongWords
}

func isKnownAddress(word string) bool { return isAddress(word) && !hasUnknownEnding(word) }

// holdsAddresses is true of a cell with one address, or with a list of them.
func holdsAddresses(cell string) bool {
	if !strings.ContainsAny(cell, " \t\n,;") {
		return isAddress(cell)
	}
	for line := range strings.Lines(cell) {
		if addresses, _ := addressesOn(line); slices.ContainsFunc(addresses, isAddress) {
			return true
		}
	}
	return false
}
