package intent

import (
	"regexp"
	"slices"
	"strings"
)

// tracking matches the names of parameters that say where a visitor came from,
// or who they are, and never which page is meant.
var tracking = regexp.MustCompile(`(?i)^(` +
	`(utm|mtm|pk|mc|hsa|ref|at|oly|vero|gad|ga)_\w+|_(ga|gl|hsenc|hsmi|openstat)|` +
	`(fb|g|d|y|ys|tw|tt)clid|msclkid|[gw]braid|gclsrc|srsltid|igsh|igshid|mibextid|li_fat_id|mkt_tok|` +
	`ref|referrer|source|si|trk|xtor|cmpid|wt_mc|phpsessid|jsessionid` +
	`)$`)

func withoutTracking(query string) string {
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return parameter == "" || tracking.MatchString(name)
	})
	return strings.Join(kept, "&")
}
