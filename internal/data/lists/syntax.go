package lists

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var (
	// Ad blockers' and search consoles' ways to name a domain with its subdomains.
	wholeDomain = regexp.MustCompile(`(?i)^(?:\|\|([^\s|^/*$]+)\^\|?|domain:\s*([^\s/,;]+))$`)
	// Rules of ad blockers, DNS servers and proxies, some of which allow, or hide only a part of a page.
	otherToolsRule = regexp.MustCompile(`(?i)^(?:@@|\|\|[^\s|]*(?:[\^$/*]|$)|\|https?:\S*$|(?:address|server|local)=/|local-(?:zone|data):|domain-(?:suffix|keyword),|domain,[^,]+,(?:reject|proxy)|\S+\s+(?:in\s+)?cname\s)` +
		`|^[^\s/]*#[@?$%]{0,2}#`)
	// What only a pattern has, or leaves out of what an exclusion can match.
	patternPart = regexp.MustCompile(`\\|\^|\$$|#[/!]|/[^*]*\*+[^*/]|/[^*]*\*+/[^*]`)
)

func isOtherSyntax(text string) bool {
	return strings.ContainsAny(text, "|:@=#, \t") && (wholeDomain.MatchString(text) || otherToolsRule.MatchString(text))
}

// isPattern is true of what would be stored as an address that nothing has, or as more than was meant.
func isPattern(address string) bool {
	if strings.HasPrefix(address, "-") {
		return true
	}
	if !strings.ContainsAny(address, `/\^$#=@|:, `) {
		return false
	}
	_, notARange := netip.ParsePrefix(address)
	return notARange == nil || isOtherSyntax(address) || patternPart.MatchString(afterScheme(address))
}

var (
	// With one of these, the words after an address may narrow it, widen it or take it back.
	qualifier       = regexp.MustCompile(`(?i)\b(except\w*|excluding|not|don.t|unless|only|sub-?domains?)\b`)
	exceptionsStart = regexp.MustCompile(`(?i)^\W*(except\w*|excluding|allow(ed|list)?|whitelist|(do not|don.t) (block|exclude))\b[^.]*$` +
		`|^\W*(removed|deleted|lifted|withdrawn|revoked|rejected|undone|expired|inactive)( \w+)?\W*$`)
)

// amongExceptions follows the headings within a list. What stands under "Except:" is no exclusion.
func amongExceptions(line string, wasBefore bool) bool {
	if strings.TrimSpace(line) == "" || strings.ContainsAny(line, "./") {
		return wasBefore
	}
	return startsExceptions(line)
}

func startsExceptions(line string) bool {
	const mostWords = 5
	return exceptionsStart.MatchString(line) && len(strings.Fields(line)) <= mostWords
}

func isYes(cell string) bool {
	return slices.Contains([]string{"yes", "y", "true", "1", "x"}, strings.ToLower(cell))
}

func isNo(cell string) bool {
	return slices.Contains([]string{"no", "n", "false", "0", "-"}, strings.ToLower(cell))
}
