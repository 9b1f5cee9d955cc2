package extract

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

var (
	charsetParameter = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w:.-]+)`)
	xmlDeclaration   = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w:.-]+)`)
)

// encodingOf returns nil for UTF-8. The library looks no further than the first
// 1,024 bytes, so it is told what a browser would go on to find.
func encodingOf(body []byte, contentType string) encoding.Encoding {
	label := knownLabel(charsetParameter, []byte(contentType))
	if label == "" {
		label = declaredIn(body, strings.Contains(strings.ToLower(contentType), "xhtml"))
	}
	found, name, _ := charset.DetermineEncoding(body, "text/html; charset="+label)
	if name == "utf-8" {
		return nil
	}
	return found
}

// knownLabel returns the name of the encoding that a pattern finds, or "".
func knownLabel(pattern *regexp.Regexp, text []byte) string {
	match := pattern.FindSubmatch(text)
	if match == nil {
		return ""
	}
	_, name := charset.Lookup(string(match[1]))
	return name
}

func declaredIn(body []byte, isXHTML bool) string {
	label := knownLabel(xmlDeclaration, body)
	if label == "" || !isXHTML {
		label = cmp.Or(declaredByMeta(body), label)
	}
	switch {
	case strings.HasPrefix(label, "utf-16"): // it has just been read as ASCII
		return "utf-8"
	case label != "":
		return label
	case isXHTML, utf8.Valid(withoutCutCharacter(body)):
		return "utf-8"
	}
	return ""
}

// withoutCutCharacter is for a page that was read only up to the limit.
func withoutCutCharacter(body []byte) []byte {
	for start := len(body) - 1; start >= max(0, len(body)-utf8.UTFMax); start-- {
		if utf8.RuneStart(body[start]) && !utf8.FullRune(body[start:]) && utf8.RuneCount(body[:start]) < start {
			return body[:start]
		}
	}
	return body
}

func declaredByMeta(body []byte) string {
	var t tag
	for s := (scanner{body}); len(s.rest) > 0; {
		s.text()
		if !s.wholeTag(&t) || t.element != atom.Meta {
			continue
		}
		if label := metaLabel(&t.attributes); label != "" {
			return label
		}
	}
	return ""
}

func metaLabel(a *attributes) string {
	if hasWord(a.httpEquiv, "content-type") && a.charset == nil {
		return knownLabel(charsetParameter, a.content)
	}
	_, name := charset.Lookup(string(a.charset))
	return name
}
