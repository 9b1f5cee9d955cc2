package lists

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

func coversWholeSite(rule site.Rule) bool {
	return rule.Path == "" || rule.Scope == site.ScopePrefix && rule.Path == "/"
}

// squid writes a dstdomain list. Squid rejects entries that overlap, so those
// under an excluded domain are left to it.
func (e *exporter) squid() {
	domains := map[site.Site]bool{}
	for rule := range e.rules {
		if rule.Scope == site.ScopeDomain {
			domains[rule.Site] = true
		}
	}
	var last site.Site
	for rule := range e.rules {
		switch {
		case !coversWholeSite(rule) || rule.Site.InURL() != string(rule.Site):
			e.omitted[rule.Scope]++
			continue
		case rule.Site == last, hasParentIn(domains, rule.Site):
		case domains[rule.Site] && !rule.Site.IsAddress():
			e.printf(".%s\n", rule.Site)
		default:
			e.printf("%s\n", strings.Join(rule.Site.Hosts(), "\n"))
		}
		last = rule.Site
	}
}

func hasParentIn(domains map[site.Site]bool, name site.Site) bool {
	for _, parent, found := strings.Cut(string(name), "."); found; _, parent, found = strings.Cut(parent, ".") {
		if domains[site.Site(parent)] {
			return true
		}
	}
	return false
}

// heritrix writes SURT prefixes. They match in lower case and do not stop at a
// slash, so a path could only be written wider than it is.
func (e *exporter) heritrix() {
	surt := func(host string) string {
		return "+http://(" + strings.ReplaceAll(site.Site(host).Reversed(), ".", ",")
	}
	for rule := range e.rules {
		switch {
		case !coversWholeSite(rule) || rule.Site.IsAddress():
			e.omitted[rule.Scope]++
		case rule.Scope == site.ScopeDomain:
			e.printf("%s\n", surt(string(rule.Site)))
		default:
			for _, host := range rule.Site.Hosts() {
				// A port or a user name comes between the host and the bracket.
				e.printf("%s)\n%[1]s:\n%[1]s@\n", surt(host))
			}
		}
	}
}

// eachSection gives write the rules of one host or domain, as Nutch and StormCrawler take them.
// A host comes only once, since StormCrawler keeps only the last section for it.
func (e *exporter) eachSection(write func(name string, isDomain bool, patterns []string)) {
	var current site.Site
	var patterns []string
	flush := func() {
		for _, host := range current.Hosts() {
			if patterns != nil {
				write(site.Site(host).InURL(), false, patterns)
			}
		}
	}
	for rule := range e.rules {
		if rule.Site != current {
			flush()
			current, patterns = rule.Site, nil
		}
		if rule.Scope == site.ScopeDomain && !rule.Site.IsAddress() {
			write(string(rule.Site), true, denials(rule))
		} else {
			patterns = append(patterns, denials(rule)...)
		}
	}
	flush()
}

var escapeOrByte = regexp.MustCompile(`%[0-9A-F]{2}|[^A-Za-z0-9/_-]`)

// denials writes a rule as Java regular expressions, which these filters do not anchor.
func denials(rule site.Rule) []string {
	if coversWholeSite(rule) {
		return []string{"DenyPath .*"}
	}
	const deny = "DenyPathQuery ^"
	rule = rule.Plain()
	path, query, hasQuery := strings.Cut(rule.Path, "?")
	if rule.Path == "/" {
		return []string{deny + "/?$", deny + "/?" + withAnyTracking("") + "$"}
	}
	if rule.Scope == site.ScopeURL {
		return []string{deny + literal(rule.Path) + "$", deny + literal(path) + withAnyTracking(query) + "$"}
	}
	const partEnds = "(?:[/?&;]|$)"
	if !hasQuery {
		return []string{deny + literal(path) + partEnds}
	}
	return []string{deny + literal(path) + withAnyTracking(query) + partEnds}
}

// withAnyTracking matches what follows a path: the query, with tracking parameters anywhere in it.
func withAnyTracking(query string) string {
	const (
		session = site.SessionInPath + "?"
		before  = "(?:" + site.TrackingParameter + "?&)*"
	)
	if query == "" {
		return session + `(?:\?` + before + site.TrackingParameter + "?)?"
	}
	var parameters []string
	for parameter := range strings.SplitSeq(query, "&") {
		parameters = append(parameters, before+literal(parameter))
	}
	return session + `\?` + strings.Join(parameters, "&") + "(?:&" + site.TrackingParameter + "?)*"
}

// literal matches text in any of its percent-encodings.
func literal(text string) string {
	return escapeOrByte.ReplaceAllStringFunc(text, func(piece string) string {
		switch {
		case len(piece) > 1:
			return "(?i:" + piece + ")"
		case strings.ContainsAny(piece, ".?&;"):
			return regexp.QuoteMeta(piece)
		}
		return fmt.Sprintf("(?i:%s|%%%02X)", regexp.QuoteMeta(piece), piece[0])
	})
}

func (e *exporter) nutch() {
	e.eachSection(func(name string, isDomain bool, patterns []string) {
		e.printf("%s %s\n  %s\n", map[bool]string{true: "Domain", false: "Host"}[isDomain], name, strings.Join(patterns, "\n  "))
	})
}

func (e *exporter) stormCrawler() {
	separator := ""
	e.printf(`{"rules":[`)
	e.eachSection(func(name string, isDomain bool, patterns []string) {
		// Its normaliser keeps a final dot, which only the look-up of domains ignores.
		scopes := []string{"host:" + name, "host:" + name + "."}
		if isDomain {
			scopes = []string{"domain:" + name}
		} else if site.Site(strings.Trim(name, "[]")).IsAddress() {
			scopes = scopes[:1]
		}
		list, _ := json.Marshal(patterns) // strings always encode
		for _, scope := range scopes {
			e.printf("%s\n{\"scope\":\"%s\",\"patterns\":%s}", separator, scope, list)
			separator = ","
		}
	})
	e.printf("\n]}\n")
}
