package site

import (
	"regexp"
	"slices"
	"strings"
)

var frontDoor = regexp.MustCompile(`^(?i)/+((index|default)\.([sx]?html?|php\d?|aspx?|jsp|cfm|cgi)|robots\.txt|sitemap(_index)?\.xml|favicon\.ico)?$`)

// PicksPage reports whether an address, which was read from typed, names less than its whole site:
// by a path, by a query that is more than tracking, or by a route after #.
func PicksPage(u URL, typed string) bool { return !IsFrontDoor(u.MeantTarget()) || HasRoute(typed) }

// IsFrontDoor reports whether a path stands for its whole site, as /index.html does.
func IsFrontDoor(path string) bool {
	return frontDoor.MatchString(strings.TrimRight(path, SentenceEnds))
}

// MeantTarget is the path and query without a sentence's end, and without what only tracks a visitor.
func (u URL) MeantTarget() string {
	path, query, _ := strings.Cut(strings.TrimRight(u.Target, SentenceEnds), "?")
	query = withoutLikelyTracking(query)
	if query == "" {
		return path
	}
	return path + "?" + query
}

// HasRoute tells a fragment that picks a page from one that scrolls in it.
func HasRoute(typed string) bool {
	_, fragment, _ := strings.Cut(typed, "#")
	fragment, _, _ = strings.Cut(fragment, ":~:") // text that a browser highlights
	if strings.Trim(fragment, "!/") == "" || fragment == "_=_" {
		return false
	}
	if strings.Contains(fragment, "=") {
		return withoutLikelyTracking(strings.TrimLeft(fragment, "!/?")) != ""
	}
	return strings.Contains(fragment, "/") || strings.ContainsAny(fragment[:1], "!@~")
}

// likelyTracking matches names that usually only track a visitor. That is enough
// to tell what a person means, though not for an exclusion to ignore them.
var likelyTracking = regexp.MustCompile(`(?i)^((pk|mc|ref|at|ga)_\w+|ref|referrer|source|si|trk|cmpid)$`)

func withoutLikelyTracking(query string) string {
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return parameter == "" || IsTracking(parameter) || likelyTracking.MatchString(name)
	})
	return strings.Join(kept, "&")
}
