package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
	"github.com/doorstep-bot/doorstep/store/policies"
)

const restoring db.Operation = "restoring"

// gathering brings the witnesses' records together in the draft.
type gathering struct {
	Restored
	replacement *sqlite.Replacement
	draft       *witness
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
	g.mayLack = !chosen.vouches || len(g.Merged) > 0
	_, g.LastRecord, err = chosen.History(ctx).Span()
	if err != nil || chosen == g.draft {
		return err
	}
	g.RecordsFrom, g.IsFromJournal = chosen.name, chosen.kind == sqlite.Journal
	return g.draft.Conn(ctx, restoring).Do(func(c *db.Conn) error { return replaceRecords(c, chosen, shared) })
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
	if other.isOwnJournal {
		g.mergedJournals = append(g.mergedJournals, other.name)
	}
	return nil
}

// replaceRecords also has the rest of the draft follow them.
func replaceRecords(draft *db.Conn, source *witness, shared sqlite.Extent) error {
	before, err := policies.Current(draft)
	if err != nil {
		return err
	}
	if err := sqlite.TakeRecords(draft, source.File, source.kind); err != nil {
		return err
	}
	exclusions.Recount(draft)
	casebook.Recount(draft)
	if source.kind == sqlite.Journal {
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
	return nil
}
