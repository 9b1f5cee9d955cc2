package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
	"github.com/doorstep-bot/doorstep/store/policies"
)

const restoring db.Operation = "restoring"

// witness is a file that may know what was closed.
type witness struct {
	*sqlite.File
	name                string
	isJournal, isBackup bool
}

// gathering brings the witnesses' records together in the draft.
type gathering struct {
	Restored
	draft *witness
	// others are in the order in which they are believed, if they know as much as each other.
	others []*witness

	// What the merged files have closed since they parted from the chosen one.
	excluded          []exclusion.Exclusion
	revoked, disabled []string
	mergedJournals    []string
	// mayLack is true if no file could vouch for all the time since the backup.
	mayLack bool
}

func (g *gathering) close() {
	_ = g.draft.Close() // what it has is committed
	for _, other := range g.others {
		_ = other.Close() // it was only read
	}
}

// hear passes over a file that is lost or damaged. One that is merely out of reach must not be forgotten.
func (g *gathering) hear(ctx context.Context, path string, isJournal bool) error {
	w, err := openWitness(ctx, path, isJournal)
	switch {
	case err == nil:
		g.others = append(g.others, w)
	case errors.Is(err, ErrNewer), errors.Is(err, fs.ErrPermission), ctx.Err() != nil:
		return fmt.Errorf("%s: %w", path, err)
	case !errors.Is(err, ErrNoStore):
		g.Unread = append(g.Unread, fmt.Errorf("%s: %w", path, err))
	}
	return nil
}

func openWitness(ctx context.Context, path string, isJournal bool) (*witness, error) {
	file, err := sqlite.OpenFile(ctx, path)
	if err != nil {
		return nil, err
	}
	isCopy, err := file.IsBackup(ctx)
	if err == nil {
		err = file.CheckRecords(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &witness{File: file, name: path, isJournal: isJournal, isBackup: isCopy && !isJournal}, nil
}

func (g *gathering) takeRecords(ctx context.Context) error {
	chosen, shared, err := g.choose(ctx)
	if err != nil {
		return err
	}
	for _, other := range append([]*witness{g.draft}, g.others...) {
		if err := g.merge(ctx, other, chosen); err != nil {
			return err
		}
	}
	g.mayLack = chosen.isBackup || len(g.Merged) > 0
	g.LastRecord, err = chosen.History(ctx).End()
	if err != nil || chosen == g.draft {
		return err
	}
	g.RecordsFrom, g.LacksMessages = chosen.name, chosen.isJournal
	return replaceRecords(g.draft.Conn(ctx, restoring), chosen, shared)
}

// choose returns the witness with the longest history that began as the backup's did, and how far the two agree.
func (g *gathering) choose(ctx context.Context) (chosen *witness, shared sqlite.Extent, err error) {
	chosen = g.draft
	var longest int64
	for _, other := range slices.Backward(g.others) {
		comparison, err := other.History(ctx).Compare(g.draft.History(ctx))
		if err != nil {
			return nil, shared, err
		}
		longest = max(longest, comparison.Other.Total())
		if comparison.IsRelated() && comparison.Own.Total() >= longest {
			chosen, shared, longest = other, comparison.Shared, comparison.Own.Total()
		}
	}
	return chosen, shared, nil
}

// merge notes what a witness has closed since its history parted from the chosen one, if it has.
func (g *gathering) merge(ctx context.Context, other, chosen *witness) error {
	comparison, err := chosen.History(ctx).Compare(other.History(ctx))
	if err != nil || comparison.Continues() {
		return err
	}
	c := other.Conn(ctx, restoring)
	excluded, err := exclusions.AddedAfter(c, comparison.Shared.Changes)
	if err != nil {
		return err
	}
	revoked, disabled, err := accounts.ClosedAfter(c, comparison.Shared.Audit)
	if err != nil {
		return err
	}
	g.excluded = append(g.excluded, excluded...)
	g.revoked = append(g.revoked, revoked...)
	g.disabled = append(g.disabled, disabled...)
	g.Merged = append(g.Merged, other.name)
	if other.isJournal {
		g.mergedJournals = append(g.mergedJournals, other.Path)
	}
	return nil
}

// replaceRecords also has the rest of the draft follow them.
func replaceRecords(draft *db.Conn, source *witness, shared sqlite.Extent) error {
	before, err := policies.Current(draft)
	if err != nil {
		return err
	}
	if err := sqlite.TakeRecords(draft, source.File); err != nil {
		return err
	}
	exclusions.Recount(draft)
	casebook.Recount(draft)
	if source.isJournal {
		casebook.DropStaleMessages(draft, shared.Cases)
	}
	draft.Set(reviewedCounter, min(draft.Counter(reviewedCounter), shared.Changes))
	after, err := policies.Current(draft)
	if err != nil {
		return err
	}
	if after.Version != before.Version {
		crawlUnder(draft, before, after.Policy)
	}
	return draft.Err
}
