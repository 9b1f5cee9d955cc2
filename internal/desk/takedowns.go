package desk

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// settleTargets works out what a takedown is to cover, from the edited addresses and the ticked copies.
func (p *Plan) settleTargets(ctx context.Context, k *cases.Case) error {
	targets := p.request.Edits.Targets
	if targets == nil {
		targets = k.Included()
	}
	p.ChangesAddresses = !slices.EqualFunc(targets, k.Targets, func(t cases.Target, rule site.Rule) bool {
		return t.Rule == rule
	})
	copies, err := p.desk.Store.Pages.CopiesOf(ctx, k)
	if err != nil {
		return err
	}
	suggested, chosen, err := p.request.tickedCopies(copies)
	if err != nil {
		return err
	}
	p.copies = suggested
	p.request.Edits.Targets = nil
	if p.ChangesAddresses || len(chosen) > 0 {
		p.request.Edits.Targets = append(slices.Clone(targets), chosen...)
	}
	return nil
}

// tickedCopies returns the suggestions that stand, and as targets each choice that differs from its suggestion.
func (r *Request) tickedCopies(copies pages.Copies) (suggested []site.Rule, chosen []cases.Target, err error) {
	if r.Ticks == nil {
		return copies.Ticked(), nil, nil
	}
	for _, found := range copies.Found {
		offered, ticked := r.Ticks(found.Rule)
		ticked = ticked || found.Certain && found.Ticked
		switch {
		case !offered && found.Ticked:
			return nil, nil, cases.ErrChanged // found since the page was shown
		case !offered:
		case ticked != found.Ticked:
			chosen = append(chosen, cases.Target{Rule: found.Rule, Asked: found.Path, LeftOut: !ticked})
		case ticked:
			suggested = append(suggested, found.Rule)
		}
	}
	return suggested, chosen, nil
}

// AddPages adds to a takedown those of the pages that it does not cover yet, and counts them.
func (d *Desk) AddPages(ctx context.Context, k *cases.Case, urls []site.Rule, by audit.By) (added int, err error) {
	var fresh []site.Rule
	for _, rule := range urls {
		if !site.CoverageOf(slices.Concat(fresh, k.Targets)).Covers(rule.Start()) {
			fresh = append(fresh, rule)
		}
	}
	amendment := cases.Amendment{Targets: append(k.Included(), cases.TargetsOf(fresh)...)}
	_, err = d.Store.Cases.Amend(ctx, k.ID, k.Revision, amendment, by)
	return len(fresh), err
}

// EndHold ends a case's legal hold, unless the case has changed since the revision that was seen.
func (d *Desk) EndHold(ctx context.Context, k *cases.Case, revision int, ending exclusion.HoldEnding, by audit.By) error {
	if err := k.CheckRevision(revision); err != nil && k.Hold {
		return err
	}
	if err := d.Store.Cases.EndHold(ctx, k.ID, ending, by); err != nil {
		return err
	}
	d.deleteIfDue(ctx, k.ID)
	return nil
}

// How long a reviewer waits for a deletion.
const deletionPatience = 2 * time.Second

// deleteIfDue spends a moment on a takedown's deletion, so that a small one is done when the answer comes.
func (d *Desk) deleteIfDue(ctx context.Context, id int64) {
	ctx, cancel := context.WithTimeout(ctx, deletionPatience)
	defer cancel()
	// The chores finish what is left, and report a long reader.
	err := d.Store.PurgeCase(ctx, id)
	if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrLongReader) {
		d.Log.Error("deleting a takedown's pages failed", "error", err)
	}
}
