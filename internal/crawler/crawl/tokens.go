package crawl

import (
	"regexp"
	"strings"
)

var uuidSyntax = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// withoutTokens puts a star for each run of letters and digits that looks drawn by lot, or read off a clock.
func withoutTokens(text string) string {
	if strings.Count(text, "-") >= 4 {
		text = uuidSyntax.ReplaceAllString(text, "*")
	}
	var steady strings.Builder
	copied := 0
	for start := 0; start < len(text); start++ {
		end := start + strings.IndexFunc(text[start:], isNotInToken)
		if end < start {
			end = len(text)
		}
		if word := text[start:end]; isToken(word) {
			steady.WriteString(text[copied:start] + "*")
			copied = end
		}
		start = end
	}
	return steady.String() + text[copied:]
}

func isToken(word string) bool {
	const digits = "0123456789"
	switch {
	case len(word) >= 20:
		return true
	case len(word) >= 8:
		return strings.ContainsAny(word, digits)
	}
	return len(word) >= 6 && strings.Trim(word, digits) == ""
}

func hasToken(text string) bool { return withoutTokens(text) != text }

func isNotInToken(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}
