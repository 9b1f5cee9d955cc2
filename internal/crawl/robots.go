package crawl

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	robotsPath = "/robots.txt"
	acceptAny  = "*/*"
)

// seekRules starts a reading of robots.txt, or waits for the one under way.
func (v *visit) seekRules(ctx context.Context) (*store.Step, error) {
	origin, now := v.rules.Origin, v.store.Now()
	errand, elsewhere, err := v.store.RobotsErrand(ctx, origin.Root.Origin())
	switch {
	case errors.Is(err, store.ErrNotFound):
		// Another site's worker may have ended a reading since the rules were loaded.
		if latest, err := v.store.Origin(ctx, origin.Root); err != nil || !latest.ReadAt.Equal(origin.ReadAt) || latest.Failures != origin.Failures {
			v.rules = nil
			return &store.Step{}, err
		}
		if origin.RetryAt.After(now) {
			return nil, &restError{Until: origin.RetryAt, Reason: store.WaitBackoff}
		}
		return v.readRobots(ctx, store.RobotsErrandFor(origin.Root), false)
	case err != nil:
		return nil, err
	}
	if excluded, err := v.store.Excluded(ctx, errand.URL); err != nil || excluded {
		return v.unreachable(&store.Step{Errand: &errand}, origin, answer{}), err
	}
	rest := &restError{Until: now.Add(pollInterval), Reason: store.WaitPace}
	if elsewhere.Until.After(rest.Until) {
		if rest.Until = elsewhere.Until; elsewhere.Reason != store.WaitPace {
			rest.Reason = store.WaitBackoff
		}
	}
	return nil, rest
}

// readRobots makes one request of a reading, which may be for another site's
// origin. stored is false for a reading that starts here, for a waiting page.
func (v *visit) readRobots(ctx context.Context, errand *store.Errand, stored bool) (*store.Step, error) {
	root, err := site.ParseURL(errand.Subject)
	if err != nil {
		return &store.Step{Errand: errand}, nil //nolint:nilerr // an origin that is refused today needs no rules
	}
	origin, err := v.store.Origin(ctx, root)
	if err != nil {
		return nil, err
	}
	v.rules, v.noErrands = nil, false
	step := &store.Step{Errand: errand}
	a, err := v.request(ctx, fetch.Request{URL: errand.URL, Accept: acceptAny, Limit: limitOnSuccess(robots.MaxBytes + 1)})
	switch {
	case errors.Is(err, fetch.ErrNotPublic) && errand.Hops == 0 && !stored:
		return nil, err
	case errors.Is(err, fetch.ErrExcluded), errors.Is(err, fetch.ErrNotPublic):
		return v.unreachable(step, origin, a), nil
	case err != nil:
		return nil, err
	}
	step.Fetch = &a.log
	switch {
	case a.log.Outcome == store.Interrupted:
		step.Errand = nil
	case a.failed(), a.Status == http.StatusUnauthorized, a.Status == http.StatusForbidden, a.Status < 200:
		v.unreachable(step, origin, a)
	case a.Status >= 300 && a.Status < 400:
		v.followRobots(step, origin, a)
	case a.decode() != nil:
		v.unreachable(step, origin, a)
	default:
		v.adoptRobots(ctx, step, origin, a)
	}
	return step, nil
}

// followRobots sends the reading on to the next hop's site. A chain that cannot
// be followed leaves the rules unknown, and unknown means no.
func (v *visit) followRobots(step *store.Step, origin store.Origin, a answer) {
	target, followable := v.redirectTarget(a, step.Errand.Hops)
	if !followable {
		v.unreachable(step, origin, a)
		return
	}
	sendOn(step, target)
}

func sendOn(step *store.Step, target site.URL) {
	onward := *step.Errand
	onward.URL, onward.Hops = target, onward.Hops+1
	step.Fetch.Outcome, step.Onward = store.Redirected, &onward
}

func (v *visit) unreachable(step *store.Step, origin store.Origin, a answer) *store.Step {
	origin.Failures++
	origin.Status, origin.ReadAt = a.log.Status, time.Time{}
	origin.RetryAt = v.store.Now().Add(v.Policy.Crawl.BackoffAfter(origin.Failures, a.retryAfter))
	step.Origins, v.rules = []store.Origin{origin}, nil
	step.Reply = a.reply(origin.Root.At(robotsPath))
	return step
}

func (v *visit) adoptRobots(ctx context.Context, step *store.Step, origin store.Origin, a answer) {
	step.Fetch.Outcome = store.Rules
	origins := []store.Origin{origin}
	// A redirect to this site's other robots.txt has read that origin's rules too.
	if u := step.Errand.URL; u.Target == robotsPath && u.Origin() != origin.Root.Origin() {
		if twin, err := v.store.Origin(ctx, u); err == nil {
			origins = append(origins, twin)
		}
	}
	file := robots.Parse(a.Body)
	for i, origin := range origins {
		changed := (origin.Status != 0 || origin.Failures > 0) && !bytes.Equal(origin.Robots, a.Body)
		origin.Status, origin.Robots, origin.Delay = a.Status, a.Body, file.Delay(v.names)
		origin.ReadAt, origin.Used, origin.Failures, origin.RetryAt = a.log.At, i > 0, 0, time.Time{} // no page waits for the twin
		step.Origins = append(step.Origins, origin)
		if origin.Root.Site == v.lease.Site {
			v.crawlDelay = max(v.crawlDelay, origin.Delay)
		}
		if changed {
			v.changedRules = append(v.changedRules, &originRules{Origin: origin, file: file})
		}
	}
}
