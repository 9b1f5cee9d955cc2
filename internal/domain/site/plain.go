package site

import "strings"

// PlainHost returns the host that ParseToJudge would give, if the URL is so ordinary that it
// cannot fail. That is several times quicker, and most hosts turn out to have no rule at all.
func PlainHost(address string) (host string, isPlain bool) {
	rest, found := strings.CutPrefix(address, "https://")
	if !found {
		rest, found = strings.CutPrefix(address, "http://")
	}
	// Escaping makes a URL at most three times as long.
	if !found || 3*len(address) > maxURLBytes {
		return "", false
	}
	host, _, _ = strings.Cut(rest, "/")
	labels, last := 0, ""
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || len(label) > maxLabelBytes || label[0] == '_' || strings.ContainsFunc(label, notHostRune) {
			return "", false
		}
		labels, last = labels+1, label
	}
	isName := labels > 1 && len(host) <= maxNameBytes && last[0] >= 'a'
	return host, isName && !hasPrivateEnding(host)
}
