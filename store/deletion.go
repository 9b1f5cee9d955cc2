package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/bulklists"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/keys"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/owners"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// DeleteTakedowns deletes the pages of approved cases. It is a chore of its own, so that no other deletion keeps it waiting.
func (s *Store) DeleteTakedowns(ctx context.Context) error {
	ids, err := casebook.DueTakedowns(s.db.Read(ctx, "looking for takedowns"))
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, err := s.deleteTakedown(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// PurgeCase deletes an approved takedown's pages if they are due, and erases them. If it is
// cut short, the chores finish it.
func (s *Store) PurgeCase(ctx context.Context, id int64) error {
	wasDue, err := s.deleteTakedown(ctx, id)
	if err != nil || !wasDue {
		return err
	}
	return s.Erase(ctx)
}

func (s *Store) deleteTakedown(ctx context.Context, id int64) (wasDue bool, err error) {
	deletion, isUnderWay, err := casebook.DeletionOf(s.db.Read(ctx, "reading a takedown"), id)
	if err != nil || !isUnderWay {
		return false, err
	}
	return true, s.Pages.Purge(ctx, deletion)
}

// DeleteDuePages deletes the pages of exclusions whose grace is over, and those past their own expiry.
func (s *Store) DeleteDuePages(ctx context.Context) error {
	for {
		due, err := exclusions.DueDeletions(s.db.Read(ctx, "looking for pages to delete"))
		if err != nil {
			return err
		}
		if len(due) == 0 {
			return s.Pages.DeleteExpired(ctx)
		}
		deletions := make([]pages.Deletion, len(due))
		for i, deletion := range due {
			deletions[i] = deletion
		}
		if err := s.Pages.Purge(ctx, deletions...); err != nil {
			return err
		}
	}
}

// Prune deletes log rows older than retention, and bookkeeping that has run out.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	now := s.Now()
	cutoff := now.Add(-retention)
	expired := slices.Concat(frontier.Expired(now, cutoff), pages.Expired(cutoff), logbook.Expired(now, cutoff),
		accounts.Expired(now), exclusions.Expired(now), owners.Expired(now, retention), keys.Expired(now), bulklists.Expired(now))
	for _, expiry := range expired {
		if err := s.db.Repeat(ctx, "pruning", expiry.Statement, expiry.Before); err != nil {
			return err
		}
	}
	return nil
}
