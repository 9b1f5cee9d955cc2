package visit

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// needsTDMRep is true of an old reading, and of one from before the page was last fetched, if it was.
func (v *Visit) needsTDMRep(lastFetched time.Time) bool {
	if !v.policy.Bot.Mines() {
		return false
	}
	readAt := v.Rules.TDMRepReadAt
	return v.Rules.TDMRepFailures > 0 || v.store.Now().Sub(readAt) >= policy.TDMRepLife || !readAt.After(lastFetched)
}

func (v *Visit) isReserved(u site.URL) (reserved bool) {
	if v.policy.Bot.Mines() {
		v.Compute(func() { reserved = v.Rules.tdmRep.Usage(u.Target).Mining == usage.No })
	}
	return reserved
}

// SeekTDMRep starts a reading of the loaded origin's tdmrep.json, or waits for the one under way.
// It returns no step if its request was skipped for a reason that the caller must deal with.
func (v *Visit) SeekTDMRep(ctx context.Context) (*store.Step, Answer, error) {
	origin := v.Rules.Origin
	if origin.TDMRepRetryAt.After(v.store.Now()) {
		return v.awaitRetry(origin.TDMRepRetryAt, frontier.ForTDMRep), Answer{}, nil
	}
	step, err := v.awaitReading(ctx, origin, frontier.ForTDMRep)
	if step != nil || err != nil && !errors.Is(err, store.ErrNotFound) {
		return step, Answer{}, err
	}
	return v.readRules(ctx, origin, &frontier.Job{
		Purpose: frontier.ForTDMRep,
		Subject: string(origin.Root.Origin()),
		URL:     origin.Root.At(extract.TDMRepPath),
	})
}

// unreadableTDMRep puts the origin's pages off, since what cannot be read is no consent.
func (v *Visit) unreadableTDMRep(step *store.Step, origin frontier.Origin, a Answer) *store.Step {
	if origin.TDMRepFailures == 0 && origin.TDMRepReadAt.IsZero() {
		v.noteChangedRules(origin.Root, true)
	}
	v.noteUnreadRules(origin, a, frontier.ForTDMRep)
	origin.TDMRepFailures++
	origin.TDMRepRetryAt = v.store.Now().Add(v.policy.Crawl.BackoffAfter(origin.TDMRepFailures, a.retryAfter))
	step.TDMRep, v.Rules = &origin, nil
	return step
}

func (v *Visit) adoptTDMRep(step *store.Step, origin frontier.Origin, a Answer) {
	var rules extract.TDMRep
	var readable bool
	v.Compute(func() { rules, readable = extract.ParseTDMRep(a.Body) })
	if !readable {
		step.Fetch.Outcome = frontier.Unreadable
		v.unreadableTDMRep(step, origin, a)
		return
	}
	if rules.Reserves() && !bytes.Equal(a.Body, origin.TDMRep) || origin.IsTDMRepUnknown() {
		v.noteChangedRules(origin.Root, origin.IsTDMRepUnknown())
	}
	origin.TDMRep, origin.TDMRepReadAt = nil, v.store.Now()
	origin.TDMRepFailures, origin.TDMRepRetryAt = 0, time.Time{}
	if len(rules) > 0 {
		origin.TDMRep = a.Body
	}
	v.noteReadRules(frontier.ForTDMRep)
	step.Fetch.Outcome, step.TDMRep = frontier.Rules, &origin
	v.Rules = nil // they may need more of the budget now
}
