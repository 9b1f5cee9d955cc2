package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mentions reports whether the page has one of the words or phrases, whole and
// in any case.
func (p Page) Mentions(topics []string) bool {
	text := strings.ToLower(p.Title + "\n" + p.Description + "\n" + p.Text)
	for _, topic := range topics {
		topic = strings.ToLower(strings.TrimSpace(topic))
		for from := 0; ; from++ {
			at := strings.Index(text[from:], topic)
			if at < 0 {
				break
			}
			from += at
			before, _ := utf8.DecodeLastRuneInString(text[:from])
			after, _ := utf8.DecodeRuneInString(text[from+len(topic):])
			if !continuesWord(before) && !continuesWord(after) {
				return true
			}
		}
	}
	return false
}

// Scripts written without spaces have no word boundaries to respect.
func continuesWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
