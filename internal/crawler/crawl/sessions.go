package crawl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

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

// Sites use these names for sessions, but also for stories and for a conference's sessions.
var sessionLike = regexp.MustCompile(`^(?i:sid=.*|\w*sess(?:ion)?_?(?:id)?=.*\*.*)$`)

// sessions returns the names of those parameters that are plainly sessions here, each after an "&". A nil outline has none.
func (o *outline) sessions(u site.URL) (names string) {
	if o == nil {
		return ""
	}
	judged := map[string]bool{}
	for _, link := range o.links {
		for _, parameter := range link.parameters {
			name := nameOf(parameter)
			if judged[name] || !o.carried[name] || o.telling[name] || len(judged) >= maxIdleParameters {
				continue
			}
			judged[name] = true
			if sessionLike.MatchString(withoutTokens(parameter)) && o.isRenewed(name, u) && (site.IsTracking(parameter) || o.isAlwaysAs(parameter)) {
				names += "&" + name
			}
		}
	}
	return names
}

// isAlwaysAs reports whether no link gives a parameter another value.
func (o *outline) isAlwaysAs(parameter string) bool {
	isOther := func(other string) bool { return other != parameter && nameOf(other) == nameOf(parameter) }
	return !slices.ContainsFunc(o.links, func(link writtenLink) bool { return slices.ContainsFunc(link.parameters, isOther) })
}
