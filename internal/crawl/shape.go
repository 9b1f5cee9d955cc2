package crawl

import (
	"hash/fnv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// A shape is worked out from this many of a page's links, and parameters of each.
const (
	maxLinksInShape      = 1000
	maxParametersInShape = 16
)

// outline is a page's links, read for what a site makes up anew for each request.
type outline struct {
	links []writtenLink
	// carried names the parameters that stand on links which differ in something else too, as a session does.
	carried map[string]bool
}

type writtenLink struct {
	path       string
	parameters []string
}

func parseWritten(link string) writtenLink {
	link, _, _ = strings.Cut(link, "#")
	path, query, _ := strings.Cut(link, "?")
	path, inPath, _ := strings.Cut(path, ";")
	parameters := strings.FieldsFunc(inPath+"&"+query, func(r rune) bool { return r == '&' || r == ';' })
	return writtenLink{path: path, parameters: parameters[:min(len(parameters), maxParametersInShape)]}
}

func nameOf(parameter string) string {
	name, _, _ := strings.Cut(parameter, "=")
	return name
}

func (l writtenLink) isRelative() bool {
	return !strings.HasPrefix(l.path, "/") && !strings.Contains(l.path, ":")
}

// canVary is false of a plain address, which most links have.
func canVary(link string) bool {
	return strings.ContainsAny(link, "?;") || (writtenLink{path: link}).isRelative() || withoutTokens(link) != link
}

// outlineOf returns nil for a page whose links can lead to no new address of a known page.
func outlineOf(u site.URL, links []string) *outline {
	links = links[:min(len(links), maxLinksInShape)]
	if !canVary(u.Target) && !slices.ContainsFunc(links, canVary) {
		return nil
	}
	o := &outline{carried: map[string]bool{}}
	firstRest := map[string]uint64{}
	for _, written := range links {
		link := parseWritten(written)
		o.links = append(o.links, link)
		whole := hashOfParts(link.path, link.parameters)
		for _, parameter := range link.parameters {
			name, rest := nameOf(parameter), whole-hashOfText(parameter)
			if first, seen := firstRest[name]; !seen {
				firstRest[name] = rest
			} else if first != rest {
				o.carried[name] = true
			}
		}
	}
	return o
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
func (o *outline) masked(link writtenLink) uint64 {
	var steady []string
	for _, parameter := range link.parameters {
		if !o.carried[nameOf(parameter)] && !site.IsTracking(parameter) {
			steady = append(steady, withoutTokens(parameter))
		}
	}
	return hashOfParts(steadyPath(link.path), steady)
}

// shape is the same for two pages that say the same, and link alike but for what is made up. It is never 0.
func (o *outline) shape(document *extract.Page, textKey []byte) int64 {
	sum := hashOfText(string(textKey) + document.Title + "\n" + withoutTokens(document.Base))
	for _, link := range o.links {
		sum += hashOfText(strconv.FormatUint(o.masked(link), 36))
	}
	return int64(sum | 1)
}

var uuidSyntax = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// withoutTokens puts a star for each run of letters and digits that looks drawn by lot, or read off a clock.
func withoutTokens(text string) string {
	if strings.Count(text, "-") >= 4 {
		text = uuidSyntax.ReplaceAllString(text, "*")
	}
	for word := range strings.FieldsFuncSeq(text, isNotInToken) {
		if len(word) >= 20 || len(word) >= 8 && strings.ContainsAny(word, "0123456789") {
			text = strings.Replace(text, word, "*", 1)
		}
	}
	return text
}

func isNotInToken(r rune) bool {
	return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// leadsAlike reports whether the links, as they are written, can be expected to lead from u to nothing that they
// do not lead to from its twin. Relative ones do from another folder, such as another edition's, unless the path merely grows.
func (o *outline) leadsAlike(u, twin site.URL) bool {
	const growth = 2
	switch {
	case u.Origin() != twin.Origin():
		return false
	case !slices.ContainsFunc(o.links, writtenLink.isRelative), strings.Count(u.Path(), "/") >= strings.Count(twin.Path(), "/")+growth:
		return true
	}
	return steadyPath(parseWritten(u.Target).path) == steadyPath(parseWritten(twin.Target).path)
}

// steadyPath leaves out the folders whose names are made up.
func steadyPath(path string) string {
	parts := strings.SplitAfter(withoutTokens(path), "/")
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(part, "*") && strings.HasSuffix(part, "/") }), "")
}

// isRenewed reports whether most links carry a parameter, and none with the value that u has.
func (o *outline) isRenewed(name string, u site.URL) bool {
	own, carriers, sameSite := parseWritten(u.Target).parameters, 0, 0
	for _, link := range o.links {
		at := slices.IndexFunc(link.parameters, func(parameter string) bool { return nameOf(parameter) == name })
		if at >= 0 && slices.Contains(own, link.parameters[at]) {
			return false
		}
		if at >= 0 {
			carriers++
		}
		if link.isRelative() || !strings.Contains(link.path, "//") || strings.Contains(link.path, u.Host) {
			sameSite++
		}
	}
	return o.carried[name] && 2*carriers >= sameSite
}
