package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Why a store does not go on where a journal or a backup ends.
var (
	// ErrBehind means that the two began alike, and the file went on without the store.
	ErrBehind = sqlite.ErrBehind
	// ErrUnrelated means that they have nothing in common.
	ErrUnrelated = sqlite.ErrUnrelated
	// ErrElsewhere means that the journal is that of a store in another place, of which this may be a copy.
	ErrElsewhere = sqlite.ErrElsewhere
)

// RequireHeirOf fails unless the store has all that a journal or a backup has, or that file is missing.
// It also reports whether that is the journal of a store in this very place. It gives up on a disk that hangs.
func (s *Store) RequireHeirOf(ctx context.Context, path string) (isOwnJournal bool, err error) {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return false, ErrNotSQLite
	}
	ctx, cancel := context.WithTimeout(ctx, sqlite.JournalPatience)
	defer cancel()
	var isOwn bool
	done := make(chan error, 1)
	go func() {
		var err error
		isOwn, err = engine.RequireHeirOf(ctx, path)
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return isOwn, nil
}

// SetJournaled says whether every process is to queue its changes for a journal.
// A change then reaches the journal of Options before it is confirmed, unless that is failing.
func (s *Store) SetJournaled(ctx context.Context, isJournaled bool) error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	switch {
	case !isSQLite:
		return nil // the configuration gives PostgreSQL no folder
	case isJournaled:
		return engine.StartJournal(ctx)
	}
	return engine.StopJournal(ctx)
}

// KeepJournal brings the journal of Options up to date, if there is one.
// If a journal turns up that knows more than the store, crawling is paused.
func (s *Store) KeepJournal(ctx context.Context) error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return nil
	}
	err := engine.KeepJournal(ctx)
	if !errors.Is(err, ErrBehind) && !errors.Is(err, ErrUnrelated) {
		return err
	}
	return errors.Join(err, s.db.Write(ctx, "pausing a store that has been set back", db.Background, func(c *db.Conn) error {
		policies.PauseAsBackup(c)
		return nil
	}))
}

// JournalFailure is nil unless this process's last writing of the journal has failed or is late.
func (s *Store) JournalFailure() error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return nil
	}
	return engine.JournalFailure()
}
