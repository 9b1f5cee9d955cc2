package visit

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// continueReading runs a job for a file of rules, which may be for another site's origin.
func (v *Visit) continueReading(ctx context.Context, job *frontier.Job) (*store.Step, error) {
	root, _, found := job.File()
	if !found {
		return &store.Step{Job: job}, nil // an origin that does not parse today needs no rules
	}
	origin, err := v.store.Frontier.Origin(ctx, root)
	if err != nil {
		return nil, err
	}
	// Send would only read the same from the store again.
	if job.Purpose != frontier.ForRobots && v.Rules == nil && job.URL.At("/") == origin.Root {
		if err := v.obey(ctx, origin); err != nil {
			return nil, err
		}
	}
	step, a, err := v.readRules(ctx, origin, job)
	switch {
	case step != nil, err != nil:
		return step, err
	// No reading of robots.txt lasts for such a Crawl-delay, so the job would never end.
	case a.Skip == NotPublic, a.Skip == Resting && v.crawlDelay >= policy.Day && job.Purpose != frontier.ForRobots:
		return v.unreadable(&store.Step{Job: job}, origin, a), nil
	}
	return v.LeaveAfter(ctx, a), nil
}

// readRules makes one request of a reading. It returns no step if the request has to wait or cannot be sent.
func (v *Visit) readRules(ctx context.Context, origin frontier.Origin, job *frontier.Job) (*store.Step, Answer, error) {
	kind, limit := siteFile, int64(reservation.MaxBytes)
	job.Bot = v.botInJobs()
	switch job.Purpose {
	case frontier.ForRobots:
		kind, limit = Unchecked, robots.MaxBytes+1
		v.Rules, v.noJobs = nil, false
	case frontier.ForLicence:
		step, err := v.seekLicenceElsewhere(ctx, origin, job)
		if step != nil || err != nil {
			return step, Answer{}, err
		}
	default:
	}
	step := &store.Step{Job: job}
	a, err := v.Send(ctx, Request{Kind: kind, URL: job.URL, Read: v.readUpTo(limit)})
	switch {
	case err != nil:
		return nil, a, err
	case a.Skip == RobotsUnread && !v.Rules.RetryAt.After(v.store.Now()):
		return v.SeekRobots(ctx)
	case a.Skip == RobotsUnread && v.Rules.Root == origin.Root:
		return step, a, nil // the failure of its own robots.txt says it all
	case a.Skip == Disallowed && v.holdsUpPages(origin, job):
		return v.unreadable(step, origin, a), a, nil
	case a.Skip == Disallowed:
		return v.saveFile(step, origin, fileOf(origin, job).Barred(v.store.Now())), a, nil
	case a.Skip == Excluded:
		return v.endExcluded(ctx, step, origin, a)
	case a.Skip == RobotsUnread:
		return v.unreadable(step, origin, a), a, nil
	case a.Skip != NotSkipped:
		return nil, a, nil
	}
	v.recordReading(ctx, step, origin, a)
	return step, a, nil
}

// endExcluded drops a reading whose own site has just been stopped, as by a record that the gate has found.
// That is no failure of its files, which would keep away the bots that the exclusion leaves alone.
func (v *Visit) endExcluded(ctx context.Context, step *store.Step, origin frontier.Origin, a Answer) (*store.Step, Answer, error) {
	isStopped, err := v.bot.SiteExcluded(ctx, origin.Root)
	if err != nil || isStopped {
		return step, a, err
	}
	return v.unreadable(step, origin, a), a, nil
}

// holdsUpPages is true of a barred file for which a page may be waiting. Counting it as a failure makes that page back off.
func (v *Visit) holdsUpPages(origin frontier.Origin, job *frontier.Job) bool {
	isForPage := v.doing == policy.Crawling || job.Hops > 0
	return isForPage && job.Purpose != frontier.ForLicence && !fileOf(origin, job).IsRead()
}

// recordReading judges the answer to a request for a file of rules.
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
	case step.Job.Purpose == frontier.ForRobots:
		v.adoptRobots(ctx, step, origin, a)
	default:
		v.adoptFile(step, origin, a)
	}
}

func (v *Visit) unreadable(step *store.Step, origin frontier.Origin, a Answer) *store.Step {
	if step.Job.Purpose == frontier.ForRobots {
		return v.unreadableRobots(step, origin, a)
	}
	return v.unreadableFile(step, origin, a)
}

// awaitReading is for a file of rules whose reading is under way, as at another site, and returns store.ErrNotFound if none is.
// The end of that reading wakes this site. If the other rests for long, it returns no step once a day, so that
// the redirect is tried again: the owner may have taken it away.
func (v *Visit) awaitReading(ctx context.Context, origin frontier.Origin, wanted *frontier.Job) (*store.Step, error) {
	subject := site.Origin(wanted.Subject)
	job, elsewhere, err := v.store.Frontier.Reading(ctx, wanted.Purpose, subject)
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
		rest := frontier.Rest{Until: retryAt, Reason: frontier.WaitRules, Awaits: subject, AwaitsFile: wanted.Purpose}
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
