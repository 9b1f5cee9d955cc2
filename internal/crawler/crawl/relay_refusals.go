package crawl

import (
	"cmp"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/store"
)

// RobotsRefusal says that robots.txt does not allow a request.
type RobotsRefusal struct {
	// Until is when a file that could not be read is asked for again, and otherwise zero.
	Until time.Time
	why   string
}

func (r *RobotsRefusal) Error() string { return r.why }

// PaceRefusal says that a request's turn is more than LongestWait away, or that its reading of robots.txt has just failed.
type PaceRefusal struct {
	store.Rest
	why string
}

var whyResting = map[store.Wait]string{
	store.WaitBackoff: "the site failed or asked for a rest",
	store.WaitCap:     "the site has had its requests for today",
	store.WaitOwner:   "the site's owner has asked for a pause",
	store.WaitQuiet:   "these are the site's quiet hours",
	store.WaitRules:   "robots.txt redirects to a site that is resting",
}

func (r *PaceRefusal) Error() string {
	why := cmp.Or(r.why, whyResting[r.Reason], "the site gets one request at a time, with a delay after each")
	return why + "; its next turn is at " + r.Until.UTC().Format(time.RFC3339)
}

// RefusalReasonOf returns false for an error that is no refusal, but a failure.
func RefusalReasonOf(err error) (store.RefusalReason, bool) {
	switch {
	case errors.Is(err, fetch.ErrExcluded):
		return store.RefusedExcluded, true
	case errors.Is(err, fetch.ErrNotPublic):
		return store.RefusedNotPublic, true
	case errors.Is(err, fetch.ErrAnonymous):
		return store.RefusedUnconfigured, true
	case errors.Is(err, store.ErrPaused):
		return store.RefusedPaused, true
	case errors.As(err, new(*RobotsRefusal)):
		return store.RefusedRobots, true
	case errors.As(err, new(*PaceRefusal)):
		return store.RefusedPace, true
	}
	return "", false
}

// refusal is the error for a hindrance that waiting does not end, and otherwise nil.
func (h hindrance) refusal() error {
	switch h {
	case excluded:
		return fetch.ErrExcluded
	case notPublic:
		return fetch.ErrNotPublic
	case anonymous:
		return fetch.ErrAnonymous
	default:
		return nil
	}
}
