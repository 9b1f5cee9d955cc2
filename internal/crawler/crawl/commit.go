package crawl

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// After this many failed commits a step's content is given up, in case it is the cause.
	commitsBeforeGivingUp = 20
	commitRetryInterval   = 500 * time.Millisecond
)

// commit keeps trying, since a step may hold a back-off that must not be forgotten.
func (v *visit) commit(process context.Context, step *store.Step) error {
	defer v.loans.body.giveBack()
	if step.Rest != nil {
		v.session.Close() // before another worker can open its own
	}
	ctx := context.WithoutCancel(process)
	step.Pace = v.state.Pace
	for failures := 0; ; {
		err := v.write(ctx, step)
		if err == nil {
			v.Stats.count(step)
			return nil
		}
		if errors.Is(err, store.ErrLeaseLost) {
			return err
		}
		v.notices.Warn(process, "a fetch could not be saved yet", err)
		if sleep(process, commitRetryInterval) != nil {
			// The lease is left to run out, which counts the request and restarts the gap.
			return store.ErrLeaseLost
		}
		if v.storeTakesWrites(ctx) {
			failures++
		}
		if failures == commitsBeforeGivingUp {
			v.dropContent(step)
		}
	}
}

func (v *visit) storeTakesWrites(ctx context.Context) bool {
	_, err := v.store.Renew(ctx, []store.Lease{v.lease})
	return err == nil
}

// dropContent leaves of a step only that its request was made, and failed.
func (v *visit) dropContent(step *store.Step) {
	if step.Entry == nil || step.Fetch == nil {
		return
	}
	entry := v.failedEntry(store.Entry{ID: step.Entry.ID, Link: step.Entry.Link})
	entry.DueAt = v.store.Now().Add(v.Policy.Crawl.NextRevisit(0, true))
	*step = store.Step{Pace: step.Pace, Fetch: step.Fetch, Rest: step.Rest, Entry: entry}
}

func (v *visit) write(ctx context.Context, step *store.Step) error {
	if len(step.Found.Links) > store.LinksPerStep {
		if err := v.queueAhead(ctx, step.Fetch.URL, &step.Found); err != nil {
			return err
		}
	}
	return v.store.Complete(ctx, v.lease, step, &v.state)
}

// queueAhead takes links out of a step that they would make too long. Like the
// rest of a response, they are thrown away if it has been excluded meanwhile.
func (v *visit) queueAhead(ctx context.Context, source site.URL, found *store.Discovery) error {
	isExcluded, err := v.store.Excluded(ctx, source)
	if err != nil {
		return err
	}
	if !isExcluded {
		if err := v.store.Discover(ctx, v.lease, *found); err != nil {
			return err
		}
	}
	found.Links = nil
	return nil
}
