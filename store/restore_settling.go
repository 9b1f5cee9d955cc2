package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// settle opens the draft as a store, and does what the gathered records ask for.
func (r Restoration) settle(ctx context.Context, draft string, g *gathering) (err error) {
	s, err := Open(ctx, draft, Options{Clock: r.Clock, MustExist: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	err = s.db.Write(ctx, restoring, db.Urgent, func(c *db.Conn) error {
		logbook.Audit(c, r.By, audit.Restore, r.Backup)
		accounts.EndAllSessions(c)
		if g.mayLack || r.StayPaused {
			policies.PauseAsBackup(c)
		}
		return exclusions.Adopt(c, g.excluded)
	})
	if err != nil {
		return err
	}
	if err := s.closeAccounts(ctx, g.revoked, g.disabled, r.By); err != nil {
		return err
	}
	return s.deleteAgain(ctx)
}

func (s *Store) closeAccounts(ctx context.Context, tokens, members []string, by audit.By) error {
	for _, name := range tokens {
		if err := s.Accounts.RevokeToken(ctx, name, by); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	for _, name := range members {
		if err := s.Accounts.DisableMember(ctx, name, by); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// deleteAgain deletes and erases the backup's copies of pages that people have been told are gone.
func (s *Store) deleteAgain(ctx context.Context) error {
	deletions, err := casebook.DeletionsToRepeat(s.db.ReadInBulk(ctx, restoring))
	if err != nil {
		return err
	}
	for _, deletion := range deletions {
		if err := s.Pages.Purge(ctx, deletion); err != nil {
			return err
		}
	}
	return s.Erase(ctx)
}
