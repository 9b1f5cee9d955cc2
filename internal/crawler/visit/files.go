package visit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// A reading lasts for at least this many turns, so that on a very slow site some are left for pages.
const turnsPerReading = 16

// DueFiles returns the loaded origin's files, other than robots.txt, that must be read before the bot may have a page.
// For a revisit that includes any from before the page was last fetched. Otherwise lastFetched is zero.
func (v *View) DueFiles(lastFetched time.Time) []sitefile.File {
	now := v.store.Now()
	fresh := sitefile.FreshAt(now, 0)
	if turns := turnsPerReading * v.Gap(); turns > sitefile.Life {
		fresh = sitefile.Freshness{Others: now.Add(-turns)}
	}
	fresh.Others = dates.Latest(fresh.Others, lastFetched)
	var standing sitefile.Standing
	v.Compute(func() { standing = v.Rules.Held.Standing(v.Rules.Files, v.Reader(), fresh) })
	return slices.DeleteFunc(append(standing.Due, standing.Barred...), func(file sitefile.File) bool { return file.Kind == reservation.Robots })
}

// RulesFail reports whether the loaded origin's pages wait for a file that could not be read.
func (v *View) RulesFail() bool {
	return v.Rules.Failures > 0 || slices.ContainsFunc(v.DueFiles(time.Time{}), func(file sitefile.File) bool { return file.Failures > 0 })
}

// SeekFiles starts a reading of the first of DueFiles, which must not be empty, or waits for the one under way.
// It returns no step if its request was skipped for a reason that the caller must deal with.
func (v *Visit) SeekFiles(ctx context.Context, lastFetched time.Time) (*store.Step, Answer, error) {
	origin, file := v.Rules.Origin, v.DueFiles(lastFetched)[0]
	job := frontier.JobFor(origin.Root, file.Name())
	if file.RetryAt.After(v.store.Now()) {
		return v.awaitRetry(file.RetryAt, job.Purpose), Answer{}, nil
	}
	step, err := v.awaitReading(ctx, origin, job)
	if step != nil || err != nil && !errors.Is(err, store.ErrNotFound) {
		return step, Answer{}, err
	}
	// Another site's worker may have ended a reading since the rules were loaded.
	latest, err := v.store.Frontier.Origin(ctx, origin.Root)
	if err != nil || !fileOf(latest, job).TriedAt.Equal(file.TriedAt) {
		v.Rules = nil
		return &store.Step{}, Answer{}, err
	}
	return v.readRules(ctx, origin, job)
}

// fileOf returns what is held of the file that a job reads.
func fileOf(origin frontier.Origin, job *frontier.Job) sitefile.File {
	_, name, _ := job.File()
	return origin.Held.File(name)
}

// isOverridable is true of a URL that only its own answer can free from tdmrep.json.
func (v *Visit) isOverridable(u site.URL) (isReserved bool) {
	r := v.Reader()
	if r.Mines() {
		v.Compute(func() { isReserved = v.Rules.Files.Check(r, u, reservation.Page{}).Reserved() })
	}
	return isReserved
}

func (v *Visit) adoptFile(step *store.Step, origin frontier.Origin, a Answer) {
	file := fileOf(origin, step.Job).Read(a.Body, a.Log.At)
	if sitefile.IsWebPage(file.Body) {
		file.Body = nil // the site has one for any address
	}
	var isReadable bool
	v.computeOn(int64(len(file.Body)), func() { isReadable = len(file.Body) == 0 || reservation.Readable(file.Copy) })
	if !isReadable {
		step.Fetch.Outcome = frontier.Unreadable
		v.unreadableFile(step, origin, a)
		return
	}
	step.Fetch.Outcome = frontier.Rules
	v.saveFile(step, origin, file)
}

// unreadableFile puts the origin's pages off, since what cannot be read is no consent.
func (v *Visit) unreadableFile(step *store.Step, origin frontier.Origin, a Answer) *store.Step {
	file, now := fileOf(origin, step.Job), v.store.Now()
	v.noteUnreadRules(origin, a, step.Job.Purpose)
	return v.saveFile(step, origin, file.Failed(now, now.Add(v.policy.Crawl.BackoffAfter(file.Failures+1, a.retryAfter))))
}

// saveFile ends a reading.
func (v *Visit) saveFile(step *store.Step, origin frontier.Origin, file sitefile.File) *store.Step {
	if file.Failures == 0 {
		v.noteReadRules(step.Job.Purpose)
	}
	v.noteTried(origin, file)
	step.Files = []frontier.OriginFile{{Root: origin.Root, File: file}}
	return step
}
