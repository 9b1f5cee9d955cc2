package crawl

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

const robotsPath = "/robots.txt"

// seekRules starts a reading of robots.txt, or waits for the one under way.
// It returns no step if the answer has a hindrance for its caller to deal with.
func (v *visit) seekRules(ctx context.Context) (*store.Step, answer, error) {
	origin := v.rules.Origin
	errand, elsewhere, err := v.store.RobotsErrand(ctx, origin.Root.Origin())
	if errors.Is(err, store.ErrNotFound) {
		return v.startReading(ctx, origin)
	}
	if err != nil {
		return nil, answer{}, err
	}
	isExcluded, err := v.senderOfErrand(errand.Bot).exclusions.Excluded(ctx, errand.URL)
	if err != nil {
		return nil, answer{}, err
	}
	if isExcluded {
		return v.unreachable(&store.Step{Errand: &errand}, origin, answer{}), answer{}, nil
	}
	if wait := v.awaitReading(&errand, elsewhere); wait != nil {
		return wait, answer{}, nil
	}
	return v.readRobots(ctx, origin, store.RobotsErrandFor(origin.Root))
}

func (v *visit) startReading(ctx context.Context, origin store.Origin) (*store.Step, answer, error) {
	// Another site's worker may have ended a reading since the rules were loaded.
	latest, err := v.store.Origin(ctx, origin.Root)
	switch {
	case err != nil:
		return nil, answer{}, err
	case !latest.ReadAt.Equal(origin.ReadAt), latest.Failures != origin.Failures:
		v.rules = nil
		return &store.Step{}, answer{}, nil
	case origin.RetryAt.After(v.store.Now()):
		return v.awaitRetry(origin.RetryAt, store.ForRobots), answer{}, nil
	}
	return v.readRobots(ctx, origin, store.RobotsErrandFor(origin.Root))
}

// awaitReading is for a file of rules that has redirected to another site. The end of that
// reading wakes this site. If the other rests for long, it returns nil once a day, so that
// the redirect is tried again: the owner may have taken it away.
func (v *visit) awaitReading(errand *store.Errand, elsewhere store.Rest) *store.Step {
	now := v.store.Now()
	if elsewhere.Reason == store.WaitPace || !elsewhere.Until.After(now) {
		rest := store.Rest{Until: now.Add(pollInterval), Reason: store.WaitPace}
		rest.Extend(elsewhere.Until, store.WaitPace)
		return v.leave(rest)
	}
	retryAt := v.state.LastDone.Add(policy.Day)
	if !retryAt.After(now) {
		return nil
	}
	return v.leave(store.Rest{Until: retryAt, Reason: store.WaitRules, Awaits: site.Origin(errand.Subject), AwaitsFile: errand.Purpose})
}

// continueReading runs an errand for robots.txt or tdmrep.json, which may be for another site's origin.
func (v *visit) continueReading(ctx context.Context, errand *store.Errand) (*store.Step, error) {
	root, err := site.ParseURL(errand.Subject)
	if err != nil {
		return &store.Step{Errand: errand}, nil //nolint:nilerr // an origin that is refused today needs no rules
	}
	origin, err := v.store.Origin(ctx, root)
	if err != nil {
		return nil, err
	}
	read, giveUp := v.readRobots, v.unreachable
	if errand.Purpose == store.ForTDMRep {
		read, giveUp = v.readTDMRep, v.unreadableTDMRep
	}
	step, a, err := read(ctx, origin, errand)
	switch {
	case step != nil, err != nil:
		return step, err
	case a.hindrance == notPublic, a.hindrance == excluded:
		return giveUp(&store.Step{Errand: errand}, origin, a), nil
	}
	return v.leaveFor(ctx, a), nil
}

// readRobots makes one request of a reading. Like seekRules, it may return a hindrance in place of a step.
func (v *visit) readRobots(ctx context.Context, origin store.Origin, errand *store.Errand) (*store.Step, answer, error) {
	v.rules, v.noErrands = nil, false
	errand.Bot = v.sender.name
	step := &store.Step{Errand: errand}
	a, err := v.request(ctx, order{purpose: forRobots, url: errand.URL, read: v.readUpTo(robots.MaxBytes + 1)})
	switch {
	case err != nil:
		return nil, a, err
	case a.hindrance == excluded:
		return v.unreachable(step, origin, a), a, nil
	case a.hindrance != unhindered:
		return nil, a, nil
	}
	step.Fetch = &a.log
	switch {
	case a.log.Outcome == store.Interrupted:
		step.Errand = nil
	case a.withholdsRules():
		v.unreachable(step, origin, a)
	case a.Status/100 == 3:
		v.followRobots(step, origin, a)
	default:
		v.adoptRobots(ctx, step, origin, a)
	}
	return step, a, nil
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
	v.noteUnreadRules(origin, a, store.ForRobots)
	origin.Failures++
	origin.Status, origin.ReadAt = a.log.Status, time.Time{}
	origin.RetryAt = v.store.Now().Add(v.Policy.Crawl.BackoffAfter(origin.Failures, a.retryAfter))
	step.Origins, v.rules = []store.Origin{origin}, nil
	step.Reply = a.reply(origin.Root.At(robotsPath))
	return step
}

func (v *visit) adoptRobots(ctx context.Context, step *store.Step, origin store.Origin, a answer) {
	step.Fetch.Outcome = store.Rules
	v.noteReadRules(store.ForRobots)
	origins := []store.Origin{origin}
	// A redirect to this site's other robots.txt has read that origin's rules too.
	if u := step.Errand.URL; u.Target == robotsPath && u.Origin() != origin.Root.Origin() {
		if twin, err := v.store.Origin(ctx, u); err == nil {
			origins = append(origins, twin)
		}
	}
	delay := v.delayIn(a.body, v.builtIn)
	sendersDelay := delay
	if v.sender != v.builtIn {
		sendersDelay = v.delayIn(a.body, v.sender)
	}
	for i, origin := range origins {
		wasKnown := origin.Status != 0 || origin.Failures > 0
		if wasKnown && !bytes.Equal(origin.Robots, a.body) {
			v.changedOrigins = append(v.changedOrigins, changedOrigin{root: origin.Root, showsOtherwise: v.differsForOtherBots(origin.Robots, a.body)})
		}
		origin.Status, origin.Robots, origin.Delay = a.Status, a.body, delay
		origin.ReadAt, origin.Failures, origin.RetryAt = a.log.At, 0, time.Time{}
		origin.Used = i > 0 || v.sender != v.builtIn // no page of ours waits for the twin, or for a guest's reading
		step.Origins = append(step.Origins, origin)
		if origin.Root.Site == v.lease.Site {
			v.crawlDelay = max(v.crawlDelay, sendersDelay)
		}
	}
}

// delayIn needs no memory of the budget's, since few files are parsed at once and none is kept.
func (v *visit) delayIn(file []byte, sender *Sender) time.Duration {
	if len(file) > freeRulesBytes {
		v.loans.takeCore()
		defer v.loans.core.giveBack()
	}
	return robots.Parse(file).Delay(sender.names)
}
