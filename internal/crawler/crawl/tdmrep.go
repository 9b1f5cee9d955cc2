package crawl

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// Longer than a reading of robots.txt, so that on a very slow site the two
// files do not take every turn between them.
const tdmRepLife = 3 * policy.Day

// needsTDMRep is true of an old reading, and of one from before the page was last fetched, if it was.
func (v *visit) needsTDMRep(lastFetched time.Time) bool {
	readAt := v.rules.TDMRepReadAt
	return v.Policy.Bot.Mines() && (v.rules.TDMRepFailures > 0 || v.store.Now().Sub(readAt) >= tdmRepLife || !readAt.After(lastFetched))
}

func (v *visit) isReserved(u site.URL) (reserved bool) {
	if v.Policy.Bot.Mines() {
		v.loans.compute(func() { reserved = v.rules.tdmRep.Usage(u.Target).Mining == usage.No })
	}
	return reserved
}

// seekTDMRep starts a reading, or waits for the one under way.
// It returns no step if the answer has a hindrance for its caller to deal with.
func (v *visit) seekTDMRep(ctx context.Context) (*store.Step, answer, error) {
	origin := v.rules.Origin
	if origin.TDMRepRetryAt.After(v.store.Now()) {
		return v.awaitRetry(origin.TDMRepRetryAt, store.ForTDMRep), answer{}, nil
	}
	first := &store.Errand{Purpose: store.ForTDMRep, Subject: string(origin.Root.Origin()), URL: origin.Root.At(extract.TDMRepPath)}
	errand, elsewhere, err := v.store.Reading(ctx, store.ForTDMRep, origin.Root.Origin())
	if errors.Is(err, store.ErrNotFound) {
		return v.readTDMRep(ctx, origin, first)
	}
	if err != nil {
		return nil, answer{}, err
	}
	isExcluded, err := v.store.Excluded(ctx, errand.URL)
	if err != nil {
		return nil, answer{}, err
	}
	if isExcluded {
		return v.unreadableTDMRep(&store.Step{Errand: &errand}, origin, answer{}), answer{}, nil
	}
	if wait := v.awaitReading(&errand, elsewhere); wait != nil {
		return wait, answer{}, nil
	}
	return v.readTDMRep(ctx, origin, first)
}

// readTDMRep makes one request of a reading. Like seekTDMRep, it may return a hindrance in place of a step.
func (v *visit) readTDMRep(ctx context.Context, origin store.Origin, errand *store.Errand) (*store.Step, answer, error) {
	step := &store.Step{Errand: errand}
	a, err := v.request(ctx, order{purpose: forFile, url: errand.URL, read: v.readUpTo(robots.MaxBytes)})
	switch {
	case err != nil:
		return nil, a, err
	case a.hindrance == robotsUnread && !v.rules.RetryAt.After(v.store.Now()):
		return v.seekRules(ctx)
	case a.hindrance == robotsUnread, a.hindrance == excluded, a.hindrance == disallowed:
		return v.unreadableTDMRep(step, origin, a), a, nil
	case a.hindrance != unhindered:
		return nil, a, nil
	}
	step.Fetch = &a.log
	switch {
	case a.log.Outcome == store.Interrupted:
		step.Errand = nil
	case a.withholdsRules():
		v.unreadableTDMRep(step, origin, a)
	case a.Status/100 == 3:
		v.followTDMRep(step, origin, a)
	default:
		v.adoptTDMRep(step, origin, a)
	}
	return step, a, nil
}

func (v *visit) followTDMRep(step *store.Step, origin store.Origin, a answer) {
	target, followable := v.redirectTarget(a, step.Errand.Hops)
	if !followable {
		v.unreadableTDMRep(step, origin, a)
		return
	}
	sendOn(step, target)
	v.noErrands = false
}

// unreadableTDMRep puts the origin's pages off, since what cannot be read is no consent.
func (v *visit) unreadableTDMRep(step *store.Step, origin store.Origin, a answer) *store.Step {
	if origin.TDMRepFailures == 0 && origin.TDMRepReadAt.IsZero() {
		v.changedOrigins = append(v.changedOrigins, changedOrigin{root: origin.Root, showsOtherwise: true})
	}
	v.noteUnreadRules(origin, a, store.ForTDMRep)
	origin.TDMRepFailures++
	origin.TDMRepRetryAt = v.store.Now().Add(v.Policy.Crawl.BackoffAfter(origin.TDMRepFailures, a.retryAfter))
	step.TDMRep, v.rules = &origin, nil
	return step
}

func (v *visit) adoptTDMRep(step *store.Step, origin store.Origin, a answer) {
	var rules extract.TDMRep
	var readable bool
	v.loans.compute(func() { rules, readable = extract.ParseTDMRep(a.body) })
	if !readable {
		step.Fetch.Outcome = store.Unreadable
		v.unreadableTDMRep(step, origin, a)
		return
	}
	if rules.Reserves() && !bytes.Equal(a.body, origin.TDMRep) || origin.IsTDMRepUnknown() {
		v.changedOrigins = append(v.changedOrigins, changedOrigin{root: origin.Root, showsOtherwise: origin.IsTDMRepUnknown()})
	}
	origin.TDMRep, origin.TDMRepReadAt = nil, v.store.Now()
	origin.TDMRepFailures, origin.TDMRepRetryAt = 0, time.Time{}
	if len(rules) > 0 {
		origin.TDMRep = a.body
	}
	v.noteReadRules(store.ForTDMRep)
	step.Fetch.Outcome, step.TDMRep = store.Rules, &origin
	v.rules = nil // they may need more of the budget now
}
