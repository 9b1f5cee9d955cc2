package crawl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// isRenewed reports whether most links carry a parameter, and none with the value that u has.
func (p *linkProfile) isRenewed(name string, u site.URL) bool {
	own, carriers, sameSite := parseWritten(u.Target).parameters, 0, 0
	for _, link := range p.links {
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
	return p.carried[name] && 2*carriers >= sameSite
}

// Sites use these names for sessions, but also for stories and for a conference's sessions.
var sessionLike = regexp.MustCompile(`^(?i:sid=.*|\w*sess(?:ion)?_?(?:id)?=.*\*.*)$`)

// sessions returns the names of those parameters that are plainly sessions here, each after an "&".
// A nil profile has none.
func (p *linkProfile) sessions(u site.URL) (names string) {
	if p == nil {
		return ""
	}
	judged := map[string]bool{}
	for _, link := range p.links {
		for _, parameter := range link.parameters {
			name := nameOf(parameter)
			if judged[name] || !p.carried[name] || p.telling[name] || len(judged) >= maxIdleParameters {
				continue
			}
			judged[name] = true
			if p.isSession(parameter, u) {
				names += "&" + name
			}
		}
	}
	return names
}

func (p *linkProfile) isSession(parameter string, u site.URL) bool {
	if !sessionLike.MatchString(withoutTokens(parameter)) || !p.isRenewed(nameOf(parameter), u) {
		return false
	}
	return site.IsTracking(parameter) || p.isAlwaysAs(parameter)
}

// isAlwaysAs reports whether no link gives a parameter another value.
func (p *linkProfile) isAlwaysAs(parameter string) bool {
	isOther := func(other string) bool { return other != parameter && nameOf(other) == nameOf(parameter) }
	return !slices.ContainsFunc(p.links, func(link writtenLink) bool {
		return slices.ContainsFunc(link.parameters, isOther)
	})
}
