package crawl

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store"
)

// A URL that has failed this often in a row waits for its revisit date.
const maxAttempts = 5

// handle does what a queued URL needs next: a refusal, its origin's rules, or the fetch itself.
func (v *visit) handle(ctx context.Context, entry store.Entry) (*store.Step, error) {
	entry, err := v.passOverUnreachable(ctx, entry)
	if err != nil {
		return nil, err
	}
	v.inHand = &entry
	switch outOfReach := entry.OutOfReach(v.Policy.Crawl.MaxDepth); {
	case entry.URL.Site != v.lease.Site:
		return v.refuse(entry, store.NotPublic), nil // the suffix list has changed under it
	case outOfReach != "":
		return v.refuse(entry, outOfReach), nil
	case entry.URL.Target == robotsPath:
		return v.refuse(entry, store.OtherFile), nil
	}
	if step := v.respell(entry); step != nil {
		return step, nil
	}
	return v.fetchEntry(ctx, entry)
}

// passOverUnreachable gives a URL's turn to another origin's, if its own rules could not be read.
func (v *visit) passOverUnreachable(ctx context.Context, entry store.Entry) (store.Entry, error) {
	if entry.URL.Site != v.lease.Site {
		return entry, nil
	}
	err := v.loadRules(ctx, entry.URL)
	if err != nil || v.rules.Failures == 0 && (v.rules.TDMRepFailures == 0 || !v.Policy.Bot.Mines()) {
		return entry, err
	}
	other, err := v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy(), Reachable: true})
	if errors.Is(err, store.ErrNotFound) {
		return entry, nil
	}
	return other, err
}

// overcome deals with what kept a URL from being fetched.
func (v *visit) overcome(ctx context.Context, entry store.Entry, a answer) (step *store.Step, err error) {
	switch a.hindrance {
	case robotsUnread:
		step, a, err = v.seekRules(ctx)
	case tdmRepUnread:
		step, a, err = v.seekTDMRep(ctx)
	default:
	}
	if step != nil || err != nil {
		return step, err
	}
	switch a.hindrance {
	case disallowed:
		return v.refuse(entry, store.Disallowed), nil
	case notPublic:
		v.noteTrouble(store.Cause(proof.NotPublic), 0, "")
		return v.refuse(entry, store.NotPublic), nil
	case excluded:
		return v.setAside(ctx, entry)
	default:
		return v.leaveFor(ctx, a), nil
	}
}

// setAside takes an excluded URL out of the queue, or the whole site at once.
func (v *visit) setAside(ctx context.Context, entry store.Entry) (*store.Step, error) {
	whole, err := v.store.SiteExcluded(ctx, entry.URL)
	entry.Outcome, entry.DueAt, entry.Cause = store.Excluded, time.Time{}, ""
	step := &store.Step{Entry: &entry}
	if whole {
		step.Rest = &store.Rest{Reason: store.WaitExcluded}
	}
	return step, err
}

// refuse settles a URL without a request. DNS and robots.txt may change their minds.
func (v *visit) refuse(entry store.Entry, outcome store.Outcome) *store.Step {
	entry.Outcome, entry.DueAt, entry.Cause, entry.Shape = outcome, time.Time{}, "", 0
	entry.ETag, entry.Modified = nil, nil
	if outcome == store.Disallowed || outcome == store.NotPublic {
		entry.DueAt = v.store.Now().Add(v.Policy.Crawl.NextRevisit(0, false))
	}
	return &store.Step{Entry: &entry, DropPage: outcome == store.Disallowed, Archive: v.Policy.Crawl.Archives()}
}

// failedEntry keeps the URL's page and validators, and tries it again behind the new ones.
func (v *visit) failedEntry(entry store.Entry) *store.Entry {
	entry.Attempts++
	entry.DueAt = v.state.BackoffUntil
	if entry.Outcome == store.Queued || entry.Outcome == "" {
		entry.Outcome = store.Failed
	}
	if entry.Attempts >= maxAttempts {
		entry.DueAt = v.store.Now().Add(v.Policy.Crawl.NextRevisit(entry.Revisit, false))
	}
	return &entry
}

// suspectedEntry counts an attempt against the URL that a vanished worker had in
// hand. One such loss is usually a restart. After more, each suspect waits for a
// time of its own, so that the URL that kills workers takes no others with it.
func (v *visit) suspectedEntry(entry store.Entry) *store.Entry {
	if entry.Attempts == 0 {
		entry.Attempts++
		return &entry
	}
	failed := v.failedEntry(entry)
	if failed.Attempts < maxAttempts {
		wait := v.Policy.Crawl.BackoffAfter(entry.Attempts, 0)
		failed.DueAt = v.store.Now().Add(wait + rand.N(wait+1))
	}
	return failed
}
