package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

var (
	startsAddress = regexp.MustCompile(`(?i)^\W*(https?\W|www\.)`)
	// What may lie between the pieces of one address. Mail quotes a line with ">".
	plainGap  = regexp.MustCompile(`^[\s\pZ,;>–—-]+$`)
	lineBreak = regexp.MustCompile(`\s*\n[\s>]*`)
	space     = regexp.MustCompile(`[\s\pZ]`)
	pathEnd   = regexp.MustCompile(`\.\w{2,5}\W*$|/`)
	// The first few are endings of sites too.
	fileEndings = strings.Fields(`zip mov md py sh ps html htm php asp aspx jsp pdf txt xml json csv js css doc docx odt ppt pptx xls xlsx
		jpg jpeg png gif svg webp ico ics gz`)
)

// line is one line of a field. An address that may be broken is one word, of the line on which it starts.
type line struct {
	text  string
	words []string
}

// piece is a word of a field as site.Split finds it.
type piece struct {
	text string
	gap  string // what stands between it and the piece before
	line int
}

// linesOf returns the lines that it has read even with an error, since they may explain it.
func linesOf(field string, most int) (lines []line, err error) {
	var pieces []piece
	field = withoutListMarks(field)
	rest := field
	for text := range strings.Lines(field) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		for _, word := range site.SplitUpTo(text, most) {
			gap, after, found := strings.Cut(rest, word)
			if !found {
				gap, after = "", rest // Split has repaired it
			}
			pieces, rest = append(pieces, piece{text: word, gap: gap, line: len(lines)}), after
		}
		lines = append(lines, line{text: text})
		if len(pieces) > most {
			err = site.TooMany
			break
		}
	}
	if len(pieces) == 0 {
		return nil, site.Empty
	}
	for len(pieces) > 0 {
		word, used := firstWord(pieces)
		start := &lines[pieces[0].line]
		start.words, pieces = append(start.words, word), pieces[used:]
	}
	return lines, err
}

// firstWord returns the first piece with those that may be the rest of its address, and their number.
func firstWord(pieces []piece) (word string, used int) {
	const mostStrayWords = 2
	first, err := parseAddress(pieces[0].text)
	if err != nil || strings.ContainsAny(pieces[0].text[len(pieces[0].text)-1:], `>"`) {
		return pieces[0].text, 1
	}
	word, used = pieces[0].text, 1
	for used < len(pieces) && pieces[used].mayContinue(first, word) {
		word += pieces[used].gap + pieces[used].text
		used++
	}
	if used-1 > mostStrayWords && !pathEnd.MatchString(pieces[used-1].text) {
		return pieces[0].text, 1 // a sentence follows it
	}
	return word, used
}

// mayContinue reports whether the piece may be more of a word that starts with an address.
func (p piece) mayContinue(first address, word string) bool {
	if !plainGap.MatchString(p.gap) || strings.Count(p.gap, "\n") > 1 || startsAddress.MatchString(p.text) {
		return false
	}
	onNewLine := strings.Contains(p.gap, "\n")
	if !strings.Contains(strings.Replace(word, "//", "", 1), "/") && first.isWholeSite() {
		return onNewLine && startsAddress.MatchString(word) && isCutShort(first.url) && correction(first.url) == ""
	}
	next, err := site.ParsePage(p.text)
	switch {
	case err != nil:
		return isStray(p.text, err)
	case isFileName(next.Site), next.Site.HasUnknownEnding() && correction(next) == "":
		return true
	case onNewLine, strings.Contains(p.gap, ", "), first.isWholeSite(), looksMistyped(next):
		return false
	case !space.MatchString(p.gap):
		return strings.Contains(word, "?") // a query may well list sites
	}
	return next.Target == "/" && (!hasUsualEnding(next.Site) || p.text != strings.ToLower(p.text))
}

// isStray is true of a word that is no attempt at an address, unlike co.uk or localhost.
func isStray(word string, err error) bool {
	name, _, _ := strings.Cut(word, "/")
	problem := site.ProblemOf(err)
	return problem == site.NotASite || problem == site.PublicSuffix && !strings.Contains(name, ".")
}

func isFileName(name site.Site) bool { return slices.Contains(fileEndings, lastLabel(string(name))) }

// joinBroken takes a line break for a mail program's, and a space for part of the path.
func joinBroken(word string) string {
	return space.ReplaceAllString(lineBreak.ReplaceAllString(word, ""), "%20")
}

// standingAlone keeps the pieces that could be addresses by themselves.
func standingAlone(pieces []string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(typed string) bool {
		u, err := site.ParsePage(typed)
		return err != nil || u.Site.HasUnknownEnding()
	}), " ")
}
