package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

// witness is a file that may know what was closed.
type witness struct {
	// File has its records, and may be a copy.
	*sqlite.File
	name string
	kind sqlite.Kind
	// vouches is true if it was kept up to date until the end.
	vouches bool
	// isOwnJournal is true of a journal that the new store is to go on with.
	isOwnJournal bool
}

// hear passes over a file that is lost or damaged. One that is merely out of reach must not be forgotten.
func (g *gathering) hear(ctx context.Context, path string, isConfigured bool) error {
	if path == "" {
		return nil
	}
	err := g.add(ctx, path, isConfigured)
	switch {
	case err == nil, errors.Is(err, ErrNoStore):
		return nil
	case sqlite.IsDamage(err):
		g.Unread = append(g.Unread, fmt.Errorf("%s: %w", path, err))
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (g *gathering) add(ctx context.Context, path string, isConfigured bool) error {
	original, err := sqlite.OpenFile(ctx, path)
	if err != nil {
		return err
	}
	defer original.Close()
	if slices.ContainsFunc(g.others, func(w *witness) bool { return w.name == original.Path }) {
		return nil
	}
	kind, isElsewhere, err := original.Kind(ctx, g.replacement.Place)
	if err != nil {
		return err
	}
	records, err := g.replacement.OpenRecords(ctx, original)
	if err != nil {
		return err
	}
	g.others = append(g.others, &witness{
		File: records, name: original.Path, kind: kind,
		vouches:      isConfigured && kind != sqlite.Backup,
		isOwnJournal: isConfigured && kind == sqlite.Journal && !isElsewhere,
	})
	return nil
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
		if !comparison.IsRelated() {
			if err := g.requireFreshStart(ctx, other); err != nil {
				return nil, shared, err
			}
			continue
		}
		longest = max(longest, comparison.Other.Total())
		if comparison.Own.Total() >= longest {
			chosen, shared, longest = other, comparison.Shared, comparison.Own.Total()
		}
	}
	return chosen, shared, nil
}

// requireFreshStart tells a store that was begun after the loss from one that was in use beside the backup's own.
func (g *gathering) requireFreshStart(ctx context.Context, unrelated *witness) error {
	if unrelated.isOwnJournal {
		return fmt.Errorf("%s is a backup of another store than the one that keeps %s; name one from that folder", g.draft.name, unrelated.name)
	}
	_, backupEnd, err := g.draft.History(ctx).Span()
	if err != nil {
		return err
	}
	start, _, err := unrelated.History(ctx).Span()
	if err != nil || start.IsZero() || !start.Before(backupEnd) {
		return err
	}
	return fmt.Errorf("%s is a backup of another store than %s; move that away first if you mean to replace it", g.draft.name, unrelated.name)
}
