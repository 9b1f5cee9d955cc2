package extract

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
)

// Each is found on a bot check's own page, and not on the pages that it guards.
var challengeMarks = []string{
	"window._cf_chl_opt", `id="anubis_challenge"`, "/.well-known/sgcaptcha/", "ct.captcha-delivery.com/",
	`id="px-captcha"`, "window.gokuProps", "/.well-known/ddos-guard/js-challenge/", "sucuri_cloudproxy_js", "<title>Request Rejected</title>", "/_Incapsula_Resource?CWUDNSAI=",
}

const (
	maxChallengeBytes = 256 << 10
	// A page that says more than this is a real one.
	maxChallengeText = 1500
)

// IsChallenge reports whether a body is a check for bots, shown in place of what was asked for.
// read is nil unless it has been read already.
func IsChallenge(body []byte, read *Page) bool {
	if read != nil && len(read.Text) > maxChallengeText {
		return false
	}
	hasMark := func(mark string) bool { return bytes.Contains(body, []byte(mark)) }
	if len(body) > maxChallengeBytes || !slices.ContainsFunc(challengeMarks, hasMark) {
		return false
	}
	text := HTML(body, "", nil).Text
	isQuoted := slices.ContainsFunc(challengeMarks, func(mark string) bool { return strings.Contains(text, mark) })
	return len(text) <= maxChallengeText && !isQuoted
}

// AnnouncesChallenge tells a bot check by its status and headers. Nothing else answers a GET with 202.
func AnnouncesChallenge(status int, header http.Header) bool {
	return status == http.StatusAccepted || header.Get("Cf-Mitigated") != "" || header.Get("X-Amzn-Waf-Action") != "" ||
		header.Get("Sg-Captcha") != "" || header.Get("X-Vercel-Mitigated") != ""
}
