package visit

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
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
	step, a, err := v.readRules(ctx, origin, job)
	switch {
	case step != nil, err != nil:
		return step, err
	case a.Skip == NotPublic:
		return v.unreadable(&store.Step{Job: job}, origin, a), nil
	}
	return v.LeaveAfter(ctx, a), nil
}

// readRules makes one request of a reading. It returns no step if the request has to wait or cannot be sent.
func (v *Visit) readRules(ctx context.Context, origin frontier.Origin, job *frontier.Job) (*store.Step, Answer, error) {
	kind, limit := File, int64(robots.MaxBytes)
	if job.Purpose == frontier.ForRobots {
		kind, limit = Unchecked, robots.MaxBytes+1
		v.Rules, v.noJobs = nil, false
		job.Bot = v.bot.Name
	}
	step := &store.Step{Job: job}
	a, err := v.Send(ctx, Request{Kind: kind, URL: job.URL, Read: v.readUpTo(limit)})
	switch {
	case err != nil:
		return nil, a, err
	case a.Skip == RobotsUnread && !v.Rules.RetryAt.After(v.store.Now()):
		return v.SeekRobots(ctx)
	case a.Skip == RobotsUnread, a.Skip == Excluded, a.Skip == Disallowed:
		return v.unreadable(step, origin, a), a, nil
	case a.Skip != NotSkipped:
		return nil, a, nil
	}
	v.recordReading(ctx, step, origin, a)
	return step, a, nil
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

// awaitReading is for a file of rules that has redirected to another site, and returns store.ErrNotFound if none has.
// The end of that reading wakes this site. If the other rests for long, it returns no step once a day, so that
// the redirect is tried again: the owner may have taken it away.
func (v *Visit) awaitReading(ctx context.Context, origin frontier.Origin, file frontier.Purpose) (*store.Step, error) {
	job, elsewhere, err := v.store.Frontier.Reading(ctx, file, origin.Root.Origin())
	if err != nil {
		return nil, err
	}
	isExcluded, err := v.visitor.botOfJob(&job).Excluded(ctx, job.URL)
	now, retryAt := v.store.Now(), v.State.LastDone.Add(policy.Day)
	switch {
	case err != nil:
		return nil, err
	case isExcluded:
		return v.unreadable(&store.Step{Job: &job}, origin, Answer{}), nil
	case elsewhere.Reason == frontier.WaitPace, !elsewhere.Until.After(now):
		rest := frontier.Rest{Until: now.Add(v.visitor.Timing.Poll), Reason: frontier.WaitPace}
		rest.Extend(elsewhere.Until, frontier.WaitPace)
		return v.Leave(rest), nil
	case retryAt.After(now):
		rest := frontier.Rest{Until: retryAt, Reason: frontier.WaitRules, Awaits: origin.Root.Origin(), AwaitsFile: file}
		return v.Leave(rest), nil
	}
	return nil, nil
}

// awaitRetry leaves a site whose rules could not be read, which another site's worker may have found out.
func (v *Visit) awaitRetry(retryAt time.Time, file frontier.Purpose) *store.Step {
	if v.State.Trouble.Cause == "" {
		v.NoteTrouble(frontier.CauseUnusable, 0)
		v.State.Trouble.File = file
	}
	return v.Leave(frontier.Rest{Until: retryAt, Reason: frontier.WaitBackoff})
}
