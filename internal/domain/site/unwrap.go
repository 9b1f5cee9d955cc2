package site

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// SentenceEnds is the punctuation that sticks to an address copied out of a sentence.
const SentenceEnds = ".,;:!?…。、"

var (
	markdownLink = regexp.MustCompile(`\[[^\]]*\]\(([^\s]+)\)`)
	defanged     = strings.NewReplacer("[.]", ".", "(.)", ".", "[:]", ":")
)

// Taking one wrapper off can mean reading the whole text.
const maxWrappers = 16

// unwrap removes what came along when an address was copied out of other text.
func unwrap(typed string) string {
	text := strings.Map(func(r rune) rune {
		if isInvisible(r) && !isJoiner(r) {
			return -1
		}
		return r
	}, typed)
	text = foldHead(defanged.Replace(markdownLink.ReplaceAllString(text, "$1")))
	for range maxWrappers {
		before := text
		text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isJoiner(r) })
		bare := strings.TrimRight(text, SentenceEnds)
		first, firstSize := utf8.DecodeRuneInString(text)
		last, lastSize := utf8.DecodeLastRuneInString(bare)
		switch {
		case first == '[' && isBracketedAddress(text):
		case len(bare) > 1 && first == last && (first == '*' || first == '_'),
			len(bare) > firstSize && isWrapper(first) && isWrapper(last):
			text = bare[firstSize : len(bare)-lastSize]
		case isWrapper(first) || first == '•':
			text = text[firstSize:]
		case isWrapper(last) && !closesOwnBracket(bare, last):
			text = bare[:len(bare)-lastSize]
		}
		if text == before {
			break
		}
	}
	return text
}

// foldHead narrows full-width characters up to the path, whose own must stay.
func foldHead(text string) string {
	seenDot := false
	for i, r := range text {
		seenDot = seenDot || strings.ContainsRune(".。．｡", r)
		if seenDot && r == '/' {
			return strings.ReplaceAll(width.Fold.String(text[:i]), `\`, "/") + text[i:]
		}
	}
	return strings.ReplaceAll(width.Fold.String(text), `\`, "/")
}

func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) ||
		unicode.IsControl(r) && !unicode.IsSpace(r)
}

func isJoiner(r rune) bool { return r == '\u200c' || r == '\u200d' }

func isWrapper(r rune) bool {
	return strings.ContainsRune("<>\"'`´¿¡", r) || unicode.In(r, unicode.Ps, unicode.Pe, unicode.Pi, unicode.Pf)
}

func isBracketedAddress(text string) bool {
	inside, _, _ := strings.Cut(text[1:], "]")
	addr, err := netip.ParseAddr(inside)
	return err == nil && addr.Is6()
}

func closesOwnBracket(text string, last rune) bool {
	return last == ')' && strings.Count(text, "(") >= strings.Count(text, ")") ||
		last == ']' && strings.Count(text, "[") >= strings.Count(text, "]")
}
