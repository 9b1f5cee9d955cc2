package visit

import (
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Location reports false for a redirect that names no web address.
func (a *Answer) Location() (site.URL, bool) {
	written := a.Header.Get("Location")
	target, err := a.Log.URL.Resolve(written)
	return target, err == nil && written != ""
}

// MayRedirect is false after too many hops, and of a redirect to a sign-in page or a check for bots.
func (v *View) MayRedirect(from, target site.URL, hops int) bool {
	isBarrier := policy.IsLogin(target) || policy.IsBotCheck(target)
	return hops < v.policy.Crawl.MaxRedirects && (!isBarrier || isRespelling(from, target))
}

// isRespelling is true of a redirect that only changes the scheme, the "www." or a final slash.
func isRespelling(from, to site.URL) bool {
	return from.Site == to.Site && strings.TrimSuffix(from.Target, "/") == strings.TrimSuffix(to.Target, "/")
}

func (v *View) redirectTarget(a Answer, hops int) (target site.URL, followable bool) {
	target, ok := a.Location()
	return target, ok && v.MayRedirect(a.Log.URL, target, hops)
}
