package intent

import (
	"errors"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Items cuts a program's list into the texts that each get an answer, good or bad. Since answers go by position,
// an empty value and a repeat are items too, and none runs on into the next line.
func Items(values []string, most int) (items []string, err error) {
	for _, value := range values {
		if isBlank(value) {
			items = append(items, value)
		}
		for text := range strings.FieldsFuncSeq(value, isLineBreak) {
			inLine, err := itemsInLine(text, most)
			items = append(items, inLine...)
			if err != nil || len(items) > most {
				return nil, site.TooMany
			}
		}
	}
	switch {
	case len(items) > most:
		return nil, site.TooMany
	case isBlank(strings.Join(values, "")):
		return nil, site.Empty
	}
	return items, nil
}

// itemsInLine keeps a line whole if it has no address, so that "not a site" is one mistake and not three.
func itemsInLine(text string, most int) (words []string, err error) {
	if isBlank(text) {
		return nil, nil
	}
	lines, err := linesOf(text, most)
	if errors.Is(err, site.TooMany) {
		return nil, err
	}
	for _, typed := range lines {
		words = append(words, typed.words...)
	}
	if !slices.ContainsFunc(words, isAddress) {
		return []string{text}, nil
	}
	return words, nil
}

func isAddress(word string) bool {
	_, err := AskedAbout(word)
	return err == nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func isLineBreak(r rune) bool { return r == '\n' || r == '\r' }
