package intent

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/doorstep-bot/doorstep/internal/site"
)

const maxPieces = 4

var (
	// Hosts that give each customer a subdomain and are not on the public suffix list.
	sharedHosts = strings.Fields(`wordpress.com tumblr.com substack.com medium.com weebly.com livejournal.com squarespace.com typepad.com
		bandcamp.com neocities.org ghost.io jimdo.com jimdofree.com over-blog.com fc2.com tistory.com itch.io dreamwidth.org`)
	// With an ending straight after it, one of these is a name cut short, as in www.my.
	firstLabels = strings.Fields("www blog shop store m")
)

// readPieces reads the words from start on as one name with a space or a comma
// in it. It returns how many words that took, or 0 if they do not look like one.
func readPieces(words []string, start int, scope site.Scope) (Entry, int) {
	end := start + 1
	for end < len(words) && end-start < maxPieces && continues(words[end-1], words[end], len(words) == 2) {
		end++
	}
	pieces := words[start:end]
	if len(pieces) == 1 {
		return Entry{}, 0
	}
	entry := Entry{Typed: strings.Join(pieces, " "), Doubt: Pieces}
	for _, joint := range joints(pieces) {
		joined, err := parseAddress(join(pieces, joint))
		if err != nil || joined.url.Site.HasUnknownEnding() {
			continue
		}
		for _, choice := range joined.choices(scope) {
			entry.Choices = appendNew(entry.Choices, choice)
		}
	}
	apart := Choice{AsTyped: true}
	for _, piece := range pieces {
		if alone, err := parseAddress(piece); err == nil {
			apart.Rules = append(apart.Rules, alone.choices(scope)[0].Rules...)
		}
	}
	// Among other addresses, a stray word is a mistake of its own.
	hasStrayWord := len(apart.Rules) < len(pieces)
	if len(entry.Choices) == 0 || hasStrayWord && len(pieces) < len(words) {
		return Entry{}, 0
	}
	if len(apart.Rules) > 0 {
		entry.Choices = appendNew(entry.Choices, apart)
	}
	return entry, len(pieces)
}

// continues reports whether next may be the rest of a name that piece begins.
// alone says that nothing else is on their line.
func continues(piece, next string, alone bool) bool {
	if strings.Contains(next, "//") || strings.HasPrefix(strings.ToLower(next), "www.") || strings.Contains(piece+next, "@") && !strings.Contains(next, "/") {
		return false
	}
	first, err := parseAddress(piece)
	if err != nil {
		return !strings.Contains(strings.Trim(piece, "."), ".")
	}
	if first.url.Target != "/" || strings.HasSuffix(piece, "/") || first.url.Site.IsAddress() {
		return false
	}
	second, err := parseAddress(next)
	switch {
	case isCutShort(first.url):
		return true
	case err != nil:
		return isEnding(lastLabel(first.url.Host) + "." + strings.Trim(strings.ToLower(next), "."))
	case slices.Contains(sharedHosts, second.url.Host):
		return !first.url.Site.SameOwner(second.url.Site)
	}
	return alone && endsInAWord(first.url.Site) && lastLabel(first.url.Host) != lastLabel(second.url.Host)
}

func isCutShort(u site.URL) bool {
	first, rest, _ := strings.Cut(u.Host, ".")
	if u.Site.IsExample() {
		return false
	}
	if slices.Contains(firstLabels, first) && !strings.Contains(rest, ".") && (first == "www" || !slices.Contains(commonEndings, rest)) {
		return true
	}
	return u.Site.HasUnknownEnding() && correction(u) == ""
}

// endsInAWord is true of endings such as .coffee, which may as well be part of a name.
func endsInAWord(name site.Site) bool {
	ending := lastLabel(string(name))
	return len(ending) > len("com") && !strings.HasPrefix(ending, "xn--") && !name.IsExample() && !slices.Contains(commonEndings, ending)
}

func lastLabel(host string) string { return host[strings.LastIndexByte(host, '.')+1:] }

func isEnding(name string) bool {
	ending, _ := publicsuffix.PublicSuffix(name)
	return ending == name
}

// joints lists what may have stood between the pieces.
func joints(pieces []string) []string {
	first, last := strings.ToLower(pieces[0]), strings.ToLower(pieces[len(pieces)-1])
	host, _, _ := strings.Cut(strings.TrimPrefix(last, "."), "/")
	if first == "www" || strings.HasSuffix(first, ".") || isEnding(host) || slices.Contains(sharedHosts, host) {
		return []string{"."}
	}
	return []string{"", "-", "."}
}

func join(pieces []string, joint string) string {
	trimmed := make([]string, len(pieces))
	for i, piece := range pieces {
		trimmed[i] = strings.Trim(piece, ".")
	}
	return strings.Join(trimmed, joint)
}
