package robots

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// heading is a run of User-agent lines with the preferences written under it. Only Allow
// and Disallow end a group, so one group may have several, meant for different crawlers.
type heading struct {
	agents []agent
	usage  []usageRule
	ended  bool
}

type usageRule struct {
	kind        field
	pattern     Pattern
	preferences usage.Preferences
}

func newUsageRule(kind field, value string) usageRule {
	path := ""
	if strings.HasPrefix(value, "/") {
		end := strings.IndexAny(value+" ", " \t")
		path, value = value[:end], strings.TrimSpace(value[end:])
	}
	parse := usage.ParseContentUsage
	if kind == contentSignal {
		parse = usage.ParseContentSignal
	}
	return usageRule{kind: kind, pattern: NewPattern(path), preferences: parse(value)}
}

// Usage returns what Content-Usage and Content-Signal lines say about a target.
// Within each kind the longest path counts; across kinds and names a refusal wins.
func (f *File) Usage(names []string, target string) usage.Preferences {
	var all usage.Preferences
	for _, name := range f.withInherited(names) {
		rules := f.usageRulesFor(name)
		for _, kind := range []field{contentUsage, contentSignal} {
			all = all.Merge(longestUsage(rules, kind, target))
		}
	}
	return all
}

// usageRulesFor returns the lines of a crawler's groups that stand under its name, or else those under "*".
func (f *File) usageRulesFor(name string) (rules []usageRule) {
	groups := f.groupsFor(name)
	for _, token := range []string{strings.ToLower(name), "*"} {
		for _, g := range groups {
			for _, h := range g.headings {
				if len(h.usage) > 0 && slices.ContainsFunc(h.agents, func(a agent) bool { return a.selects(token) }) {
					rules = append(rules, h.usage...)
				}
			}
		}
		if rules != nil {
			break
		}
	}
	return rules
}

func longestUsage(rules []usageRule, kind field, target string) usage.Preferences {
	var found usage.Preferences
	longest := 0
	for _, r := range rules {
		if r.kind != kind || r.pattern.length < longest || !r.pattern.Matches(target) {
			continue
		}
		if r.pattern.length > longest {
			found, longest = usage.Preferences{}, r.pattern.length
		}
		found = found.Merge(r.preferences)
	}
	return found
}
