package site

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// MaxPerSubmission is the most addresses that one form may carry.
const MaxPerSubmission = 100

var (
	markdownLink = regexp.MustCompile(`\[[^\]]*\]\(([^\s]+)\)`)
	schemeGap    = regexp.MustCompile(`(?i)\b(https?) ?(:?//|:) +`)
	// http and https as fingers and mail filters leave them, repeats included.
	webScheme   = regexp.MustCompile(`^(?i:view-source:)?(?i:(?:h{0,2}[tx]{1,3}p{1,2}s{0,2}|htt?s|httsp)(?:[:;]+/*|/{2,})|https?/|:?/{2,})+`)
	otherScheme = regexp.MustCompile(`^(?i)[a-z][a-z0-9+-]*(:/|:[^0-9@][^@]*$)`)
	frontDoor   = regexp.MustCompile(`^(?i)/+((index|default)\.([sx]?html?|php\d?|aspx?|jsp|cfm|cgi)|robots\.txt|sitemap(_index)?\.xml|favicon\.ico)?$`)
	defanged    = strings.NewReplacer("[.]", ".", "(.)", ".", "[:]", ":")
)

// Parse returns the site that a person means by typed. An address deeper than
// the home page gives HasPath, with its site.
func Parse(typed string) (Site, error) {
	u, err := parsePublic(typed)
	if err != nil {
		return "", err
	}
	if !frontDoor.MatchString(strings.TrimRight(u.Path(), sentenceEnds)) {
		return u.Site, HasPath
	}
	return u.Site, nil
}

// ParseAnyPage is Parse for callers that want the site of any address on it.
func ParseAnyPage(typed string) (Site, error) {
	u, err := parsePublic(typed)
	return u.Site, err
}

func parsePublic(typed string) (URL, error) {
	u, err := ParseTyped(typed)
	if err == nil && u.Private {
		_, err = siteOf(u.Host)
		return URL{}, err
	}
	return u, err
}

// ParseTyped parses an address as people type or paste it. The scheme defaults
// to https.
func ParseTyped(typed string) (URL, error) {
	if len(typed) > MaxURLBytes {
		return URL{}, TooLong
	}
	if isBareName(typed) {
		return ParseURL("https://" + typed)
	}
	text := unwrap(typed)
	if text == "" {
		return URL{}, Empty
	}
	if addr, err := netip.ParseAddr(text); err == nil {
		text = Site(addr.WithZone("").String()).InURL()
	}
	prefix := webScheme.FindString(text)
	rest := text[len(prefix):]
	end := strings.IndexAny(rest+"/", "/?#")
	authority, target := strings.TrimRight(rest[:end], sentenceEnds), rest[end:]
	user, host, hasUser := strings.Cut(authority, "@")
	switch {
	case strings.HasPrefix(strings.ToLower(rest), "mailto:"),
		prefix == "" && hasUser && !strings.Contains(user, ":"):
		return URL{}, Email
	case otherScheme.MatchString(rest):
		return URL{}, BadScheme
	case !hasUser:
		host = authority
	}
	if strings.Contains(host, "*") || (strings.HasPrefix(host, ".") && !strings.HasPrefix(host, "..")) {
		return URL{}, Wildcard
	}
	scheme := "https://"
	if lower := strings.ToLower(prefix); strings.Contains(lower, "p") && !strings.Contains(strings.TrimPrefix(lower, "view-source:"), "s") {
		scheme = "http://"
	}
	if authority == "" {
		return URL{}, NotASite
	}
	return ParseURL(scheme + authority + target)
}

// isBareName spots the clean names that fill long lists, which need no repair.
func isBareName(typed string) bool {
	return typed != "" && isAlphanumeric(typed[0]) && isAlphanumeric(typed[len(typed)-1]) &&
		!strings.ContainsFunc(typed, func(r rune) bool { return r != '.' && notHostRune(r) })
}

func isAlphanumeric(b byte) bool { return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }

const sentenceEnds = ".,;:!?…。、"

// unwrap removes what came along when an address was copied out of other text.
func unwrap(typed string) string {
	text := strings.Map(func(r rune) rune {
		if isInvisible(r) && !isJoiner(r) {
			return -1
		}
		return r
	}, typed)
	text = foldHead(defanged.Replace(markdownLink.ReplaceAllString(text, "$1")))
	for {
		before := text
		text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || isJoiner(r) })
		bare := strings.TrimRight(text, sentenceEnds)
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
			return text
		}
	}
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

// Split divides a form field into addresses at line breaks, spaces and commas.
// A comma inside a path or query stays, unless another site follows it.
func Split(field string) []string {
	field = schemeGap.ReplaceAllString(markdownLink.ReplaceAllString(field, "$1"), "$1://")
	var addresses []string
	for word := range strings.FieldsSeq(field) {
		inPath := false
		for _, piece := range splitAfterCommas(word) {
			bare := strings.TrimRight(piece, commas)
			if inPath && !startsSite(bare) {
				addresses[len(addresses)-1] += piece
			} else if strings.Trim(unwrap(bare), sentenceEnds+"-–—*") != "" {
				addresses = append(addresses, piece)
				inPath = strings.ContainsAny(webScheme.ReplaceAllString(unwrap(bare), ""), "/?#")
			}
		}
	}
	for i, address := range addresses {
		addresses[i] = strings.TrimRight(address, commas)
	}
	return addresses
}

const commas = ",;，、،"

var afterComma = regexp.MustCompile(`(?i:https?;//)?[^` + commas + `]*[` + commas + `]*`)

func splitAfterCommas(word string) []string { return afterComma.FindAllString(word, -1) }

func startsSite(piece string) bool {
	name, err := ParseAnyPage(piece)
	return err == nil && (name.UnlistedEnding() == "" || name.Within("example") || name.Within("test") || strings.Contains(piece, "//"))
}

// ParseAny takes a well-formed URL exactly as it is, and repairs anything else.
func ParseAny(typed string) (URL, error) {
	if u, err := ParseURL(typed); err == nil && !u.Private {
		return u, nil
	}
	return ParseTyped(typed)
}

// ParseTarget returns the path and query of a URL, or of a path given alone.
func ParseTarget(typed string) (string, error) {
	if strings.HasPrefix(typed, "/") {
		typed = "http://example.com" + typed
	}
	u, err := ParseAny(typed)
	return u.Target, err
}
