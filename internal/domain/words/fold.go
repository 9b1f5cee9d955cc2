package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// folder remembers the characters that it has folded, since a text has few distinct ones.
type folder map[string]string

// next folds the first character of a text, with any marks on it, and returns its length in the text.
func (f folder) next(text string) (folded string, length int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return foldedASCII[text[0]], 1
	}
	length = max(norm.NFKC.NextBoundaryInString(text, true), 1)
	character := text[:length]
	folded, found := f[character]
	if !found {
		folded = fold(character)
		f[character] = folded
	}
	return folded, length
}

var foldedASCII = func() (folded [utf8.RuneSelf]string) {
	for b := range folded {
		folded[b] = strings.ToLower(string(rune(b)))
	}
	return folded
}()

func fold(character string) string {
	caseless := cases.Fold().String(norm.NFKD.String(character))
	bare := strings.Map(simplify, norm.NFKD.String(caseless))
	return norm.NFC.String(plainLetters.Replace(bare))
}

// These letters have no decomposition, yet people type them without their stroke.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "ٱ", "ا")

// simplify drops what a writer may leave out, and gives hyphens and invisible spaces one form.
func simplify(r rune) rune {
	const drop = -1
	const hyphen, zeroWidthSpace, tatweel = '\u2010', '\u200b', '\u0640'
	switch {
	case r == hyphen:
		return '-'
	case r == zeroWidthSpace:
		return ' '
	case r == tatweel, unicode.In(r, unicode.Cf, unicode.Variation_Selector), isAccent(r):
		return drop
	}
	return r
}

// isAccent is true of the marks of Latin, Greek, Cyrillic, Hebrew and Arabic.
// Those of later scripts are vowels and voicing, which tell words apart.
func isAccent(r rune) bool {
	const firstSyriac = 0x0700
	return r < firstSyriac && unicode.Is(unicode.Mn, r)
}
