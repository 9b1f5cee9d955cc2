package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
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
func readPieces(typed line, start int, scope site.Scope) (Entry, int) {
	words, end := typed.words, start+1
	for end < len(words) && end-start < maxPieces && typed.continues(words[end-1], words[end]) {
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
	if first, err := parseAddress(pieces[0]); err == nil && !hasStrayWord && hasUsualEnding(first.url.Site) && !isCutShort(first.url) {
		slices.Reverse(entry.Choices) // more likely a list after all
	}
	return entry, len(pieces)
}

// continues reports whether next may be the rest of a name that piece begins.
func (l line) continues(piece, next string) bool {
	if strings.Contains(next, "//") || strings.HasPrefix(strings.ToLower(next), "www.") {
		return false
	}
	first, err := parseAddress(piece)
	if err != nil {
		return bareWord.MatchString(piece)
	}
	if first.url.Target != "/" || strings.HasSuffix(piece, "/") || first.url.Site.IsAddress() || correction(first.url) != "" {
		return false
	}
	second, err := parseAddress(next)
	switch {
	case isCutShort(first.url):
		return true
	case err != nil:
		return isEnding(lastLabel(first.url.Host) + "." + strings.Trim(strings.ToLower(next), "."))
	case strings.Contains(l.text, piece+", "), !second.isWholeSite(), lastLabel(first.url.Host) == lastLabel(second.url.Host):
		return false // written as a list is, or asked about anyway
	case slices.Contains(sharedHosts, second.url.Host):
		return true
	}
	return !hasUsualEnding(first.url.Site) && (len(l.words) == 2 || strings.HasPrefix(first.url.Host, "www."))
}

// A word that could be part of a name, and is not the number of a list's item.
var bareWord = regexp.MustCompile(`^(https?://)?[\pL\pN-]*\pL[\pL\pN-]*\.?$`)

func isCutShort(u site.URL) bool {
	first, rest, _ := strings.Cut(u.Host, ".")
	if slices.Contains(firstLabels, first) && !strings.Contains(rest, ".") && !u.Site.IsExample() {
		return first == "www" || !hasUsualEnding(u.Site)
	}
	return u.Site.HasUnknownEnding()
}

// hasUsualEnding is false of endings such as .coffee or .my, which may as well be a word of the name.
func hasUsualEnding(name site.Site) bool {
	ending := endingOf(string(name))
	return name.IsExample() || strings.Contains(ending, ".") || strings.HasPrefix(ending, "xn--") ||
		slices.Contains(commonEndings, ending)
}

func lastLabel(host string) string { return host[strings.LastIndexByte(host, '.')+1:] }

func isEnding(name string) bool { return endingOf(name) == name }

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
