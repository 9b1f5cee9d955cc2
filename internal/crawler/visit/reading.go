package visit

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// continueReading runs a job for robots.txt or tdmrep.json, which may be for another site's origin.
func (v *Visit) continueReading(ctx context.Context, job *frontier.Job) (*store.Step, error) {
	root, err := site.ParseURL(job.Subject)
	if err != nil {
		return &store.Step{Job: job}, nil //nolint:nilerr // an origin that does not parse today needs no rules
	}
	origin, err := v.store.Frontier.Origin(ctx, root)
	if err != nil {
		return nil, err
	}
	read := v.readRobots
	if job.Purpose == frontier.ForTDMRep {
		read = v.readTDMRep
	}
	step, a, err := read(ctx, origin, job)
	switch {
	case step != nil, err != nil:
		return step, err
	case a.Skip == NotPublic, a.Skip == Excluded:
		return v.unreadable(&store.Step{Job: job}, origin, a), nil
	}
	return v.LeaveAfter(ctx, a), nil
}

// recordReading judges the answer to a request for robots.txt or tdmrep.json.
// A redirect that cannot be followed leaves the rules unknown, and unknown means no.
func (v *Visit) recordReading(ctx context.Context, step *store.Step, origin frontier.Origin, a Answer) {
	step.Fetch = &a.Log
	switch {
	case a.Log.Outcome == frontier.Interrupted:
		step.Job = nil
	case a.withholdsRules():
		v.unreadable(step, origin, a)
	case a.Status/100 == 3:
		target, followable := v.redirectTarget(a, step.Job.Hops)
		if !followable {
			v.unreadable(step, origin, a)
			return
		}
		redirectJob(step, target)
		v.noJobs = false // the next hop may be at this site
	case step.Job.Purpose == frontier.ForTDMRep:
		v.adoptTDMRep(step, origin, a)
	default:
		v.adoptRobots(ctx, step, origin, a)
	}
}

func (v *Visit) unreadable(step *store.Step, origin frontier.Origin, a Answer) *store.Step {
	if step.Job.Purpose == frontier.ForTDMRep {
		return v.unreadableTDMRep(step, origin, a)
	}
	return v.unreadableRobots(step, origin, a)
}

// awaitReading is for a file of rules that has redirected to another site. The end of that
// reading wakes this site. If the other rests for long, it returns nil once a day, so that
// the redirect is tried again: the owner may have taken it away.
func (v *Visit) awaitReading(job *frontier.Job, elsewhere frontier.Rest) *store.Step {
	now := v.store.Now()
	if elsewhere.Reason == frontier.WaitPace || !elsewhere.Until.After(now) {
		rest := frontier.Rest{Until: now.Add(v.visitor.Timing.Poll), Reason: frontier.WaitPace}
		rest.Extend(elsewhere.Until, frontier.WaitPace)
		return v.Leave(rest)
	}
	retryAt := v.State.LastDone.Add(policy.Day)
	if !retryAt.After(now) {
		return nil
	}
	return v.Leave(frontier.Rest{
		Until:      retryAt,
		Reason:     frontier.WaitRules,
		Awaits:     site.Origin(job.Subject),
		AwaitsFile: job.Purpose,
	})
}
