package store

import (
	"context"
	"fmt"

	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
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

// RequireHeirOf returns nil if the store has all that a journal or a backup has, or that file is missing.
// It gives up on a disk that hangs.
func (s *Store) RequireHeirOf(ctx context.Context, path string) error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return ErrNotSQLite
	}
	ctx, cancel := context.WithTimeout(ctx, sqlite.JournalPatience)
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- engine.RequireHeirOf(ctx, path) }()
	var err error
	select {
	case err = <-result:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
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
func (s *Store) KeepJournal(ctx context.Context) error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return nil
	}
	return engine.KeepJournal(ctx)
}

// JournalFailure is nil unless this process's last writing of the journal has failed or is late.
func (s *Store) JournalFailure() error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return nil
	}
	return engine.JournalFailure()
}
