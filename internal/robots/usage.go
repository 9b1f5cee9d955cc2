package robots

import (
	"strings"

	"github.com/doorstep-bot/doorstep/internal/usage"
)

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
		for _, kind := range []field{contentUsage, contentSignal} {
			all = all.Merge(longestUsage(f.groupsFor(name), kind, target))
		}
	}
	return all
}

func longestUsage(groups []*group, kind field, target string) usage.Preferences {
	var found usage.Preferences
	longest := 0
	for _, g := range groups {
		for _, r := range g.usage {
			if r.kind != kind || r.pattern.length < longest || !r.pattern.Matches(target) {
				continue
			}
			if r.pattern.length > longest {
				found, longest = usage.Preferences{}, r.pattern.length
			}
			found = found.Merge(r.preferences)
		}
	}
	return found
}
