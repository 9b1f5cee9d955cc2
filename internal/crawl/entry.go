package crawl

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store"
)

// A URL that has failed this often in a row waits for its revisit date.
const maxAttempts = 5

// handle does what a queued URL needs next: a refusal, its origin's rules, or
// the fetch itself. With mayDivert, another origin's URL may take its turn.
func (v *visit) handle(ctx context.Context, entry store.Entry, mayDivert bool) (*store.Step, error) {
	if entry.URL.Site != v.lease.Site {
		return v.refuse(entry, store.NotPublic), nil // the suffix list has changed under it
	}
	if entry.Depth > v.maxDepth(entry.Link) {
		return v.refuse(entry, store.TooDeep), nil
	}
	if err := v.loadRules(ctx, entry.URL); err != nil {
		return nil, err
	}
	if mayDivert && v.rules.Failures > 0 {
		other, err := v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy(), Reachable: true})
		if err == nil {
			return v.handle(ctx, other, false)
		}
		if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	step, err := v.advance(ctx, entry)
	switch {
	case errors.Is(err, fetch.ErrExcluded):
		return v.setAside(ctx, entry)
	case errors.Is(err, fetch.ErrNotPublic):
		return v.refuse(entry, store.NotPublic), nil
	}
	return step, err
}

func (v *visit) advance(ctx context.Context, entry store.Entry) (*store.Step, error) {
	fresh := v.rulesAreFresh()
	switch {
	case fresh && entry.URL.Target == robotsPath:
		return v.refuse(entry, store.OtherFile), nil
	case fresh && !v.rules.file.Check(v.names, entry.URL.Target).Allowed:
		return v.refuse(entry, store.Disallowed), nil
	case fresh && !v.needsTDMRep():
		return v.fetchEntry(ctx, entry)
	}
	if err := v.refuseExcluded(ctx, entry.URL); err != nil {
		return nil, err
	}
	if fresh {
		return v.readTDMRep(ctx)
	}
	return v.seekRules(ctx)
}

// refuseExcluded keeps an excluded URL from being the reason to ask for its origin's rules.
func (v *visit) refuseExcluded(ctx context.Context, u site.URL) error {
	excluded, err := v.store.Excluded(ctx, u)
	if err == nil && excluded {
		return fetch.ErrExcluded
	}
	return err
}

// setAside takes an excluded URL out of the queue, or the whole site at once.
func (v *visit) setAside(ctx context.Context, entry store.Entry) (*store.Step, error) {
	whole, err := v.store.SiteExcluded(ctx, entry.URL)
	entry.Outcome, entry.DueAt = store.Excluded, time.Time{}
	step := &store.Step{Entry: &entry}
	if whole {
		step.Rest = &store.Rest{Reason: store.WaitExcluded}
	}
	return step, err
}

// refuse settles a URL without a request. DNS and robots.txt may change their minds.
func (v *visit) refuse(entry store.Entry, outcome store.Outcome) *store.Step {
	entry.Outcome, entry.DueAt = outcome, time.Time{}
	if outcome == store.Disallowed || outcome == store.NotPublic {
		entry.DueAt, entry.ETag, entry.Modified = v.store.Now().Add(v.Policy.Crawl.NextRevisit(0, false)), nil, nil
	}
	return &store.Step{Entry: &entry, DropPage: outcome == store.Disallowed}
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
