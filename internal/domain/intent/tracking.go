package intent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// likelyTracking matches names that usually only track a visitor. That is enough
// for a question to the person, though not for an exclusion to ignore them.
var likelyTracking = regexp.MustCompile(`(?i)^((pk|mc|ref|at|ga)_\w+|ref|referrer|source|si|trk|cmpid)$`)

func withoutTracking(query string) string {
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return parameter == "" || site.IsTracking(parameter) || likelyTracking.MatchString(name)
	})
	return strings.Join(kept, "&")
}
