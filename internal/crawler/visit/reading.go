package visit

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// continueReading runs a job for robots.txt or tdmrep.json, which may be for another site's origin.
func (v *Visit) continueReading(ctx context.Context, job *store.Errand) (*store.Step, error) {
	root, err := site.ParseURL(job.Subject)
	if err != nil {
		return &store.Step{Errand: job}, nil //nolint:nilerr // an origin that is refused today needs no rules
	}
	origin, err := v.store.Origin(ctx, root)
	if err != nil {
		return nil, err
	}
	read, giveUp := v.readRobots, v.unreadableRobots
	if job.Purpose == store.ForTDMRep {
		read, giveUp = v.readTDMRep, v.unreadableTDMRep
	}
	step, a, err := read(ctx, origin, job)
	switch {
	case step != nil, err != nil:
		return step, err
	case a.Skip == NotPublic, a.Skip == Excluded:
		return giveUp(&store.Step{Errand: job}, origin, a), nil
	}
	return v.LeaveAfter(ctx, a), nil
}

// awaitReading is for a file of rules that has redirected to another site. The end of that
// reading wakes this site. If the other rests for long, it returns nil once a day, so that
// the redirect is tried again: the owner may have taken it away.
func (v *Visit) awaitReading(job *store.Errand, elsewhere store.Rest) *store.Step {
	now := v.store.Now()
	if elsewhere.Reason == store.WaitPace || !elsewhere.Until.After(now) {
		rest := store.Rest{Until: now.Add(v.visitor.Timing.Poll), Reason: store.WaitPace}
		rest.Extend(elsewhere.Until, store.WaitPace)
		return v.Leave(rest)
	}
	retryAt := v.State.LastDone.Add(policy.Day)
	if !retryAt.After(now) {
		return nil
	}
	return v.Leave(store.Rest{
		Until:      retryAt,
		Reason:     store.WaitRules,
		Awaits:     site.Origin(job.Subject),
		AwaitsFile: job.Purpose,
	})
}
