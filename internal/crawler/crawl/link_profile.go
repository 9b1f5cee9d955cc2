package crawl

import (
	"hash/fnv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// A shape is worked out from this many of a page's links, and parameters of each.
const (
	maxLinksInShape      = 1000
	maxParametersInShape = 16
)

// linkProfile is a page's links, read for what a site makes up anew for each request.
type linkProfile struct {
	links []writtenLink
	// carried names the parameters that stand on links which differ in something else too, as a session does.
	carried map[string]bool
	// telling names those by which alone two links differ, as an ID does.
	telling map[string]bool
	// hasSessionInPaths is true where different paths have a made-up part,
	// and none is told from another by that alone.
	hasSessionInPaths bool
}

type writtenLink struct {
	path       string
	parameters []string
}

func parseWritten(link string) writtenLink {
	link, _, _ = strings.Cut(link[:min(len(link), policy.MaxQueuedURLBytes)], "#")
	path, query, _ := strings.Cut(link, "?")
	path, inPath, _ := strings.Cut(path, ";")
	parameters := strings.FieldsFunc(inPath+"&"+query, func(r rune) bool { return r == '&' || r == ';' })
	return writtenLink{path: path, parameters: parameters[:min(len(parameters), maxParametersInShape)]}
}

func nameOf(parameter string) string {
	name, _, hasValue := strings.Cut(parameter, "=")
	if !hasValue {
		return withoutTokens(name) // as in /page?1767225600
	}
	return name
}

func (l writtenLink) isRelative() bool {
	return !strings.HasPrefix(l.path, "/") && !strings.Contains(l.path, ":")
}

// canVary is false of a plain address, which most links have.
func canVary(link string) bool {
	return strings.ContainsAny(link, "?;") || (writtenLink{path: link}).isRelative() || hasToken(link)
}

// profileOf returns nil for a page whose links can lead to no new address of a known page.
func profileOf(u site.URL, links []string) *linkProfile {
	links = links[:min(len(links), maxLinksInShape)]
	if !canVary(u.Target) && !slices.ContainsFunc(links, canVary) {
		return nil
	}
	p := &linkProfile{carried: map[string]bool{}, telling: map[string]bool{}}
	firstRest, firstWithRest := map[string]uint64{}, map[uint64]string{}
	for _, written := range links {
		link := parseWritten(written)
		p.links = append(p.links, link)
		whole := hashOfParts(link.path, link.parameters)
		for _, parameter := range link.parameters {
			name, rest := nameOf(parameter), whole-hashOfText(parameter)
			if first, seen := firstRest[name]; !seen {
				firstRest[name] = rest
			} else if first != rest {
				p.carried[name] = true
			}
			if first, seen := firstWithRest[rest+hashOfText(name)]; !seen {
				firstWithRest[rest+hashOfText(name)] = parameter
			} else if first != parameter {
				p.telling[name] = true
			}
		}
	}
	p.hasSessionInPaths = hasSessionInPaths(p.links)
	return p
}

func hasSessionInPaths(links []writtenLink) bool {
	written := map[string]string{}
	for _, link := range links {
		steady := withoutTokens(link.path)
		if steady == link.path {
			continue
		}
		if other, seen := written[steady]; seen && other != link.path {
			return false
		}
		written[steady] = link.path
	}
	return len(written) > 1
}

func hashOfText(text string) uint64 {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, text) // never fails
	return hash.Sum64()
}

// hashOfParts does not depend on the order of the parameters.
func hashOfParts(path string, parameters []string) uint64 {
	sum := hashOfText(path)
	for _, parameter := range parameters {
		sum += hashOfText(parameter)
	}
	return sum
}

// masked stands for a link, whatever was made up in it.
func (p *linkProfile) masked(link writtenLink) uint64 {
	var steady []string
	for _, parameter := range link.parameters {
		if !p.carried[nameOf(parameter)] && !site.IsSurelyTracking(parameter) {
			steady = append(steady, parameter)
		}
	}
	if p.hasSessionInPaths {
		return hashOfParts(steadyPath(link.path), steady)
	}
	return hashOfParts(link.path, steady)
}

// shape is the same for two pages that say the same, and link alike but for what is made up. It is never 0.
func (p *linkProfile) shape(document *extract.Page, textKey []byte) int64 {
	sum := hashOfText(string(textKey) + document.Title + "\n" + withoutTokens(document.Base))
	for _, link := range p.links {
		sum += hashOfText(strconv.FormatUint(p.masked(link), 36))
	}
	return int64(sum | 1)
}

// isMadeUpFrom reports whether two addresses differ only in what is made up.
func (p *linkProfile) isMadeUpFrom(u, original site.URL) bool {
	return u.Origin() == original.Origin() && p.masked(parseWritten(u.Target)) == p.masked(parseWritten(original.Target))
}

// growsFrom reports whether relative links have led from the original ever deeper.
// One folder more may be another edition.
func (p *linkProfile) growsFrom(u, original site.URL) bool {
	const growth = 2
	isDeeper := strings.Count(u.Path(), "/") >= strings.Count(original.Path(), "/")+growth
	return isDeeper && u.Origin() == original.Origin() && slices.ContainsFunc(p.links, writtenLink.isRelative)
}

// handsOn reports whether a link carries what tells u from the original,
// as it does an edition or a language, and never a fresh session.
func (p *linkProfile) handsOn(u, original site.URL) bool {
	ours, theirs := parseWritten(u.Target), parseWritten(original.Target)
	theirPieces := theirs.pieces()
	own := slices.DeleteFunc(ours.pieces(), func(piece string) bool { return slices.Contains(theirPieces, piece) })
	isOwn := func(piece string) bool { return slices.Contains(own, piece) }
	return slices.ContainsFunc(p.links, func(link writtenLink) bool {
		inheritsPath := link.isRelative() && ours.path != theirs.path
		return inheritsPath || slices.ContainsFunc(link.pieces(), isOwn)
	})
}

// pieces are the link's parameters, and the made-up parts of its path.
func (l writtenLink) pieces() []string {
	madeUp := slices.DeleteFunc(strings.Split(l.path, "/"), func(part string) bool { return !hasToken(part) })
	return append(madeUp, l.parameters...)
}

// steadyPath leaves out the folders whose names are made up.
func steadyPath(path string) string {
	parts := strings.SplitAfter(withoutTokens(path), "/")
	isMadeUpFolder := func(part string) bool { return strings.Contains(part, "*") && strings.HasSuffix(part, "/") }
	return strings.Join(slices.DeleteFunc(parts, isMadeUpFolder), "")
}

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
