package sieve

import (
	"strings"
	"unicode"
)

// judgeField is for a cell or a JSON value. It should be one address, but may have a note or another URL after it.
func (f *filtering) judgeField(text string) verdict {
	v := f.judge(text)
	if !strings.ContainsAny(text, " \t\r\n") || strings.HasPrefix(text, "#") {
		return v
	}
	for i, word := range strings.Fields(text) {
		if i == 0 || hasScheme(word) {
			v = v.or(f.judgeOtherReading(word))
		}
	}
	return v
}

// judgeListLine removes a line of a URL list if any address on it is excluded.
func (f *filtering) judgeListLine(line string) verdict {
	v := f.judge(line)
	if strings.HasPrefix(line, "#") || !strings.ContainsFunc(line, func(r rune) bool { return isGap(r) || isSeparator(r) }) {
		return v
	}
	if v.fate == rejected {
		v = f.judge(firstWord(line))
	}
	// A gap other than a space may also be part of an address.
	for _, word := range append(strings.Fields(line), strings.FieldsFunc(line, isGap)...) {
		for _, address := range addressesIn(word) {
			v = v.or(f.judgeOtherReading(address))
		}
	}
	return v
}

// addressesIn returns what may be an address in a word. URLs have commas
// and bars of their own, so one ends an address only if another follows.
func addressesIn(word string) (addresses []string) {
	// A label before a URL, as in "see:https://a.example/". After a slash, the URL is part of another.
	if at := strings.Index(word, "http"); at > 0 && !strings.Contains(word[:at], "/") && hasScheme(word) {
		addresses = append(addresses, word[at:])
	}
	start := 0
	for at, r := range word {
		if !isSeparator(r) {
			continue
		}
		next := word[at+1:]
		if end := strings.IndexFunc(next, isSeparator); end >= 0 {
			next = next[:end]
		}
		addresses = append(addresses, next)
		if looksLikeAddress(next) {
			addresses = append(addresses, strings.TrimRightFunc(word[start:at], isSeparator))
			start = at + 1
		}
	}
	return append(addresses, word[start:])
}

func isSeparator(r rune) bool { return r == ',' || r == ';' || r == '|' }

// isGap includes the byte-order mark, which is all that parts two joined files if the first has no final line end.
func isGap(r rune) bool {
	if r <= unicode.MaxASCII {
		return r <= ' ' || r == '"' || r == '<' || r == '>'
	}
	return unicode.IsSpace(r) || strings.ContainsRune(byteOrderMark+"，；、", r)
}
