package policy

import (
	"regexp"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// MaxQueuedURLBytes is the longest URL that the crawler will queue.
const MaxQueuedURLBytes = 2048

// IsTrap reports whether a link looks like one of an endless series.
func (c Crawl) IsTrap(u site.URL) bool {
	if len(u.String()) > MaxQueuedURLBytes {
		return true
	}
	if strings.Count(u.Target, "/")+strings.Count(u.Target, "&") < c.MaxPathRepeats {
		return false
	}
	seen := map[string]int{}
	for part := range strings.FieldsFuncSeq(u.Target, func(r rune) bool { return r == '/' || r == '?' || r == '&' }) {
		seen[part]++
		if seen[part] > c.MaxPathRepeats {
			return true
		}
	}
	return false
}

var (
	loginPath = regexp.MustCompile(`(?i)[/=](?:special:user|wp-|service)?(?:log[-_]?[io]n|sign[-_]?[io]n|sso|saml2?|oauth2?|auth|authori[sz]e|authenticate|sessions?/new)(?:\.\w+)?(?:$|[/?&;])`)
	loginHost = regexp.MustCompile(`^(?:login|signin|sso|auth|accounts)\..+\.`)
)

// IsLogin reports whether a redirect leads to a sign-in page.
func IsLogin(u site.URL) bool {
	return loginPath.MatchString(u.Target) || loginHost.MatchString(u.Host)
}

var botCheckPath = regexp.MustCompile(`(?i)^/(?:(?:show|re|h)?captcha(?:\.\w+)?(?:$|[/?])|sorry/index|cdn-cgi/|\.well-known/(?:sg)?captcha|\.within\.website/)`)

// IsBotCheck reports whether a redirect leads to a test that keeps bots out.
func IsBotCheck(u site.URL) bool { return botCheckPath.MatchString(u.Target) }

var loginForm = regexp.MustCompile(`(?i)(?:log[-_]?[io]n|sign[-_]?[io]n|authori[sz]e|authenticate)(?:\.\w+)?/?$`)

// IsSurelyLogin is true of a sign-in form, but not of a page that may only be about one, such as /docs/sso/setup.
func IsSurelyLogin(u site.URL) bool {
	return IsLogin(u) && (loginForm.MatchString(u.Path()) || loginHost.MatchString(u.Host) || strings.Contains(u.Target, "?"))
}
