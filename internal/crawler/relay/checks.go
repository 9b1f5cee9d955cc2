package relay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

func (r *Relay) checkStop(ctx context.Context, req *proxiedRequest) error {
	isExcluded, err := req.bot.Excluded(ctx, req.url)
	if err != nil {
		return err
	}
	if isExcluded {
		return visit.Excluded.Err()
	}
	return r.visitor.MayFetch(ctx)
}

// checkRobots settles a request that robots.txt denies, or that asks for the file itself.
// It reports true if the rules are stale, and must be read first. Any other request may be sent.
func (r *Relay) checkRobots(ctx context.Context, view *visit.View, req *proxiedRequest) (bool, *result) {
	if err := view.ActAs(ctx, req.bot); err != nil {
		return false, &result{err: err}
	}
	if err := view.LoadRules(ctx, req.url); err != nil {
		return false, &result{err: err}
	}
	rules := view.Rules
	isFresh := r.rulesAreFreshFor(view, req)
	isWorthWaiting := visit.IsFailure(rules.Status) && !rules.RetryAt.After(req.deadline())
	switch {
	case !isFresh && rules.RetryAt.After(r.store.Now()) && !isWorthWaiting:
		return false, &result{err: r.unreadableError(view, rules.Origin)}
	case !isFresh:
		return true, nil
	case req.asksForRobots():
		return false, r.robotsCopy(rules)
	}
	verdict := view.CheckRobots(req.url)
	if !verdict.Allowed {
		why := fmt.Sprintf("robots.txt does not allow this to %s: %q", req.bot.Name, verdict.Line.Text)
		return false, &result{err: &RobotsError{why: why}}
	}
	return false, nil
}

// rulesAreFreshFor lets a reading outlive its TTL only as the site's last request,
// and for a request that has waited for it or was sent away to wait.
func (r *Relay) rulesAreFreshFor(view *visit.View, req *proxiedRequest) bool {
	crawl, readAt := &r.visitor.Policy.Crawl, view.Rules.ReadAt
	isLastRequest := !view.State.LastDone.Truncate(time.Millisecond).After(readAt)
	isAwaited := !req.arrived.After(readAt.Add(crawl.RobotsTTL.Std() + 2*view.Gap()))
	return !readAt.IsZero() && crawl.RobotsFresh(r.store.Now().Sub(readAt), !isLastRequest || !isAwaited)
}

// unreadableError tells a site in trouble, which is worth asking again, from one that withholds its rules.
func (r *Relay) unreadableError(view *visit.View, origin frontier.Origin) error {
	rest := view.Rest(r.store.Now())
	rest.Extend(origin.RetryAt, frontier.WaitBackoff)
	why := "robots.txt could not be fetched"
	if origin.Status != 0 {
		why = fmt.Sprintf("robots.txt could not be read (it answered %d)", origin.Status)
	}
	if visit.IsFailure(origin.Status) {
		return &PaceError{Rest: rest, why: why}
	}
	return &RobotsError{Until: rest.Until, why: why + ", so nothing is allowed"}
}

// robotsCopy answers for the site from the rules that are held.
func (r *Relay) robotsCopy(rules *visit.Rules) *result {
	file := rules.Robots[:min(len(rules.Robots), robots.MaxBytes)]
	header := http.Header{
		"Content-Type":   {"text/plain; charset=utf-8"},
		"Content-Length": {strconv.Itoa(len(file))},
		"Age":            {strconv.Itoa(int(r.store.Now().Sub(rules.ReadAt).Seconds()))},
	}
	return &result{response: &http.Response{
		StatusCode:    rules.Status,
		Header:        header,
		ContentLength: int64(len(file)),
		Body:          io.NopCloser(bytes.NewReader(file)),
	}}
}

// RobotsError says that robots.txt does not allow a request.
type RobotsError struct {
	// Until is when a file that could not be read is asked for again, and otherwise zero.
	Until time.Time
	why   string
}

func (r *RobotsError) Error() string { return r.why }

// PaceError says that a request's turn is more than LongestWait away,
// or that its reading of robots.txt has just failed.
type PaceError struct {
	frontier.Rest
	why string
}

var whyResting = map[frontier.Wait]string{
	frontier.WaitBackoff: "the site failed or asked for a rest",
	frontier.WaitCap:     "the site has had its requests for today",
	frontier.WaitOwner:   "the site's owner has asked for a pause",
	frontier.WaitQuiet:   "these are the site's quiet hours",
	frontier.WaitRules:   "robots.txt redirects to a site that is resting",
}

func (r *PaceError) Error() string {
	why := cmp.Or(r.why, whyResting[r.Reason], "the site gets one request at a time, with a delay after each")
	return why + "; its next turn is at " + r.Until.UTC().Format(time.RFC3339)
}

// DenialOf returns false for an error that is no denial, but a failure.
func DenialOf(err error) (frontier.DenialReason, bool) {
	switch {
	case errors.Is(err, visit.Excluded.Err()):
		return frontier.DeniedExcluded, true
	case errors.Is(err, visit.NotPublic.Err()):
		return frontier.DeniedNotPublic, true
	case errors.Is(err, visit.Anonymous.Err()):
		return frontier.DeniedUnconfigured, true
	case errors.Is(err, frontier.ErrPaused):
		return frontier.DeniedPaused, true
	case errors.As(err, new(*RobotsError)):
		return frontier.DeniedRobots, true
	case errors.As(err, new(*PaceError)):
		return frontier.DeniedPace, true
	}
	return "", false
}
