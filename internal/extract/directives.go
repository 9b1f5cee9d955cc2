package extract

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Directives is what meta robots tags and X-Robots-Tag headers ask, added up.
type Directives struct {
	NoIndex, NoFollow, NoArchive, NoSnippet, NoAI bool
	MaxSnippet                                    int // characters; 0 for no limit
	UnavailableAfter                              time.Time
}

// A colon after one of these starts a value rather than naming a crawler.
var rulesWithValues = []string{"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}

// Add applies one header value or meta content. "name:" limits the rules after
// it to the crawler of that name.
func (d *Directives) Add(value string, names []string) {
	parts := strings.Split(value, ",")
	ours := true
	for i, part := range parts {
		rule, argument, hasColon := cutRule(part)
		if hasColon && !slices.Contains(rulesWithValues, rule) {
			// A space shows this to be the time in a date's second half.
			if strings.Contains(rule, " ") {
				continue
			}
			ours = rule == "*" || rule == "robots" || isOneOf(rule, names)
			rule, argument, _ = cutRule(argument)
		}
		switch {
		case !ours:
		case rule == "unavailable_after":
			d.expire(argument, parts[i+1:])
		case rule == "max-snippet":
			d.limitSnippet(argument)
		default:
			for word := range strings.FieldsFuncSeq(rule, func(r rune) bool { return r == ' ' || r == ';' }) {
				d.set(word)
			}
		}
	}
}

func cutRule(part string) (rule, argument string, hasColon bool) {
	rule, argument, hasColon = strings.Cut(part, ":")
	return strings.ToLower(strings.TrimSpace(rule)), strings.TrimSpace(argument), hasColon
}

func isOneOf(name string, names []string) bool {
	return slices.ContainsFunc(names, func(ours string) bool { return strings.EqualFold(ours, name) })
}

func (d *Directives) set(word string) {
	switch word {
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
	}
}

func (d *Directives) limitSnippet(argument string) {
	limit, err := strconv.ParseInt(argument, 10, 32)
	switch {
	case err != nil || limit < 0:
	case limit == 0:
		d.NoSnippet = true
	case d.MaxSnippet == 0 || int(limit) < d.MaxSnippet:
		d.MaxSnippet = int(limit)
	}
}

var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.DateTime, time.DateOnly, time.RFC850, time.RFC822, time.RFC822Z,
	"Mon, 2 Jan 2006 15:04:05 MST", "Mon, 2 Jan 2006 15:04:05 -0700", "2 Jan 2006 15:04:05 MST", "2 Jan 2006 15:04:05 -0700",
	"2-Jan-2006 15:04:05 MST", "Monday, 2-Jan-2006 15:04:05 MST",
}

// expire reads a date, which the split at commas may have cut after its weekday.
func (d *Directives) expire(argument string, following []string) {
	candidates := []string{argument}
	if len(following) > 0 {
		candidates = append(candidates, argument+", "+strings.TrimSpace(following[0]))
	}
	for _, text := range candidates {
		for _, layout := range dateLayouts {
			at, err := time.Parse(layout, text)
			if err == nil && (d.UnavailableAfter.IsZero() || at.Before(d.UnavailableAfter)) {
				d.UnavailableAfter = at
			}
		}
	}
}
