package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/store/internal/sqlite"
)

// Standing is how a store's history stands to that of a journal or a backup.
type Standing int

// The standings.
const (
	HasAll    Standing = iota // the store has all that the file has
	LacksSome                 // the two began alike, and the file went on without the store
	Unrelated
)

// StandingTo reads a journal or a backup. One that is missing has nothing that the store could lack.
func (s *Store) StandingTo(ctx context.Context, path string) (Standing, error) {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return HasAll, ErrNotSQLite
	}
	file, err := sqlite.OpenFile(ctx, path)
	if errors.Is(err, ErrNoStore) {
		return HasAll, nil
	}
	if err != nil {
		return HasAll, err
	}
	defer file.Close()
	comparison, err := engine.History(ctx).Compare(file.History(ctx))
	switch {
	case err != nil, comparison.Continues():
		return HasAll, err
	case comparison.IsRelated():
		return LacksSome, nil
	}
	return Unrelated, nil
}

// SetJournaled says whether the store's changes are to be queued for a journal, by every process.
// Each person's change reaches the journal of Options before it is confirmed, unless that is slow or failing.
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

// KeepJournal writes what is queued to the journal of Options, if there is one.
func (s *Store) KeepJournal(ctx context.Context) error {
	engine, isSQLite := s.db.Engine.(*sqlite.Engine)
	if !isSQLite {
		return nil
	}
	return engine.KeepJournal(ctx)
}
