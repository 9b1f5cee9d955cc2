package site

import (
	"regexp"
	"slices"
	"strings"
)

// These patterns are also exported to other crawlers, so they keep to what Go and Java share.
const (
	// TrackingParameter matches a piece of a query that says where a visitor came
	// from, or who they are, and never which page is meant. A false match deletes
	// the wrong pages, so names such as "ref" are left out, and "sid" must look random.
	TrackingParameter = `(?i:(?:(?:utm|mtm|hsa|oly|vero|gad)_\w+|pk_(?:campaign|kwd|keyword|source|medium|content|cid)|mc_[ce]id|` +
		`_(?:ga|gl|hsenc|hsmi|openstat)|(?:fb|g|d|y|ys|tw|tt)clid|msclkid|[gw]braid|gclsrc|srsltid|igsh|igshid|mibextid|li_fat_id|mkt_tok|` +
		`ref_src|ref_url|xtor|wt[_.]mc(?:_id)?|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=[^&]*)?|` +
		`sid=[a-z0-9]{16,}|session_?id=(?:[^&]{12,}|[^&]*[a-z][^&]*))`
	// SessionInPath matches the session that Java servers add to the end of a path.
	SessionInPath = `(?i:;jsessionid=[^/?]*)`
)

var (
	trackingParameter = regexp.MustCompile(`^` + TrackingParameter + `$`)
	mayChoosePage     = regexp.MustCompile(`^(?i:sid|session_?id)=`)
	sessionInPath     = regexp.MustCompile(SessionInPath + `$`)
)

// IsTracking reports whether one name=value of a query is a tracking or session parameter.
func IsTracking(parameter string) bool { return trackingParameter.MatchString(parameter) }

// IsSurelyTracking is true of a tracking parameter that no site is known to choose a page by.
func IsSurelyTracking(parameter string) bool {
	return IsTracking(parameter) && !mayChoosePage.MatchString(parameter)
}

// WithoutTracking returns a path and query without its tracking and session parameters.
func WithoutTracking(target string) string {
	if !strings.ContainsAny(target, "?;") {
		return target
	}
	path, query, _ := strings.Cut(target, "?")
	path = sessionInPath.ReplaceAllString(path, "")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		return parameter == "" || IsTracking(parameter)
	})
	if len(kept) == 0 {
		return path
	}
	return path + "?" + strings.Join(kept, "&")
}

// Plain returns the URL without its tracking and session parameters, and without those named in idle, parted by "&".
// Those that some sites choose a page by stay unless they are named, since the crawler would lose that page.
func (u URL) Plain(idle string) URL {
	if !strings.ContainsAny(u.Target, "?;") {
		return u
	}
	names := strings.Split(idle, "&")
	isIdle := func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return parameter == "" || name != "" && slices.Contains(names, name) || IsSurelyTracking(parameter)
	}
	path, query, _ := strings.Cut(u.Target, "?")
	parts := strings.Split(path, ";")
	// Behind a semicolon, only what ends the path is a parameter.
	for len(parts) > 1 && !strings.Contains(parts[len(parts)-1], "/") &&
		strings.Contains(parts[len(parts)-1], "=") && isIdle(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	u.Target = strings.Join(parts, ";")
	query = strings.Join(slices.DeleteFunc(strings.Split(query, "&"), isIdle), "&")
	if query != "" {
		u.Target += "?" + query
	}
	return u
}

// Plain returns the rule without tracking. Only one that an older release stored can have any.
func (r Rule) Plain() Rule {
	plain := WithoutTracking(r.Path)
	if plain != r.Path && r.Scope == ScopePrefix {
		plain = trimPrefixTail(plain)
	}
	r.Path = plain
	return r
}
