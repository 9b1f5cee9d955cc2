package words

import (
	"strings"
	"unicode/utf8"
)

// Snippet cuts at most limit characters from around a place in a text, at spaces
// where there are any. An ellipsis marks each cut, and counts towards the limit.
func Snippet(text string, offset, limit int) string {
	start := offset
	for range limit / 4 {
		_, length := utf8.DecodeLastRuneInString(text[:start])
		start -= length
	}
	if space := strings.IndexAny(text[start:offset], " \n"); start > 0 && space >= 0 {
		start += space + 1
	}
	window := text[start:min(len(text), start+(limit+1)*utf8.UTFMax)]
	snippet := []rune(strings.ReplaceAll(window, "\n", " "))
	if start > 0 {
		snippet = append([]rune{'…'}, snippet...)
	}
	if len(snippet) <= limit {
		return string(snippet)
	}
	cut := string(snippet[:limit-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)*3/4 {
		cut = cut[:space]
	}
	return cut + "…"
}
