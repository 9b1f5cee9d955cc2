package extract

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
)

// Directives is what meta robots tags and X-Robots-Tag headers ask, added up.
type Directives struct {
	NoIndex, NoFollow, NoArchive, NoSnippet, NoAI bool
	MaxSnippet                                    int // characters; 0 for no limit
	UnavailableAfter                              time.Time
	// Refusing is the first value that speaks against keeping the page, as it was written.
	Refusing string

	datesTried int
}

const (
	maxDirectiveBytes = 16 << 10
	maxQuoteBytes     = 200
)

// Rules are spelt without hyphens and underscores here, since people mix them up.
var (
	knownRules = []string{
		"all", "index", "follow", "archive", "none", "noindex", "nofollow", "noarchive", "nocache", "nosnippet", "noai", "noimageai",
		"noimageindex", "notranslate", "noodp", "noydir", "indexifembedded", "nositelinkssearchbox",
		"unavailableafter", "maxsnippet", "maximagepreview", "maxvideopreview",
	}
	withoutDashes = strings.NewReplacer("-", "", "_", "")
	// A word, and the colon or equals sign after it.
	directiveWord = regexp.MustCompile(`([A-Za-z*][\w*./-]*)[ \t]*([:=]?)`)
	leadingNumber = regexp.MustCompile(`^\s*-?\d+`)
)

// term is a word of a directive, with its place.
type term struct {
	word, rule string // rule is empty for a word that is none
	hasColon   bool
	start, end int
}

func termsOf(value string) (terms []term) {
	for _, at := range directiveWord.FindAllStringSubmatchIndex(value, -1) {
		t := term{word: value[at[2]:at[3]], hasColon: value[at[4]:at[5]] == ":", start: at[0], end: at[1]}
		if rule := withoutDashes.Replace(strings.ToLower(strings.TrimRight(t.word, "."))); slices.Contains(knownRules, rule) {
			t.rule = rule
		}
		terms = append(terms, t)
	}
	return terms
}

// Add applies one header value or meta content. Its rules may be parted by
// anything. "name:" limits the rest of a line to the crawler of that name.
func (d *Directives) Add(value string, names []string) {
	before := *d
	value = value[:min(len(value), maxDirectiveBytes)]
	terms, ours := termsOf(value), true
	for i, t := range terms {
		if i > 0 && startsLine(value, terms[i-1], t) {
			ours = true
		}
		switch {
		case i > 0 && terms[i-1].rule == "maximagepreview" && t.rule == "none": // its value, and no rule
		case namesCrawler(value, terms[i:]):
			ours = slices.ContainsFunc(lastNames(terms[:i+1]), func(name string) bool { return isForUs(name, names) })
		case ours && t.rule != "":
			d.apply(t.rule, argumentOf(value, terms[i:]))
		}
	}
	refusesMore := d.NoIndex != before.NoIndex || d.NoAI != before.NoAI || !d.UnavailableAfter.Equal(before.UnavailableAfter)
	if refusesMore && !before.NoIndex {
		d.Refusing = oneLine([]byte(value), maxQuoteBytes)
	}
}

// startsLine is false where the line before only breaks off, after a colon or a comma.
func startsLine(value string, previous, t term) bool {
	between, _, hasBreak := strings.Cut(value[previous.end:t.start], "\n")
	return hasBreak && !previous.hasColon && !strings.Contains(between, ",")
}

// namesCrawler tells "name: rule" from a rule that is not known and its value, and from a time of day.
func namesCrawler(value string, terms []term) bool {
	if len(terms) < 2 || !terms[0].hasColon || terms[0].rule != "" || terms[1].rule == "" {
		return false
	}
	return strings.TrimSpace(value[terms[0].end:terms[1].start]) == ""
}

// argumentOf returns what follows the first term, up to the next rule or crawler.
func argumentOf(value string, terms []term) string {
	end := len(value)
	for i := 1; i < len(terms); i++ {
		if terms[i].rule != "" || namesCrawler(value, terms[i:]) {
			end = terms[i].start
			break
		}
	}
	return strings.Trim(value[terms[0].end:end], ",;\"'[] \t\r\n")
}

// lastNames returns the crawlers that the last term's colon speaks to, as in "one, other/2.0: noindex".
func lastNames(terms []term) (names []string) {
	for i, t := range slices.Backward(terms) {
		if i < len(terms)-1 && (t.hasColon || t.rule != "") {
			break
		}
		name, _, _ := strings.Cut(t.word, "/") // a version may follow
		names = append(names, name)
	}
	return names
}

func isForUs(name string, names []string) bool {
	return name == "*" || isOneOf(name, []string{"robots", "x-robots-tag"}) || isOneOf(name, names)
}

func isOneOf(name string, names []string) bool {
	return slices.ContainsFunc(names, func(ours string) bool { return strings.EqualFold(ours, name) })
}

func (d *Directives) apply(rule, argument string) {
	switch rule {
	case "none":
		d.NoIndex, d.NoFollow = true, true
	case "noindex":
		d.NoIndex = true
	case "nofollow":
		d.NoFollow = true
	case "noarchive", "nocache":
		d.NoArchive = true
	case "nosnippet":
		d.NoSnippet = true
	case "noai":
		d.NoAI = true
	case "maxsnippet":
		d.limitSnippet(argument)
	case "unavailableafter":
		d.expire(argument)
	}
}

func (d *Directives) limitSnippet(argument string) {
	limit, err := strconv.ParseInt(leadingNumber.FindString(argument), 10, 32)
	switch {
	case err != nil || limit < 0:
	case limit == 0:
		d.NoSnippet = true
	case d.MaxSnippet == 0 || int(limit) < d.MaxSnippet:
		d.MaxSnippet = int(limit)
	}
}

// expire reads the longest date that the argument starts with, since words that are not known may follow it.
func (d *Directives) expire(argument string) {
	d.datesTried++
	if d.datesTried > maxDatesTried {
		return
	}
	for text := argument[:min(len(argument), dates.MaxBytes)]; text != ""; text = text[:max(0, strings.LastIndexAny(text, ",; \n"))] {
		at, ok := dates.Parse(text)
		if !ok {
			continue
		}
		if d.UnavailableAfter.IsZero() || at.Before(d.UnavailableAfter) {
			d.UnavailableAfter = at
		}
		return
	}
}
