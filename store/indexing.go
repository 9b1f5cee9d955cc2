package store

import "context"

// IndexTexts makes stored texts searchable until none is waiting.
func (s *Store) IndexTexts(ctx context.Context) error {
	for {
		more, err := s.engine.Index().Advance(ctx)
		if err != nil || !more {
			return err
		}
	}
}

// SkipIndexing takes the place of IndexTexts where search is off. If it is turned on later, nothing is missed.
func (s *Store) SkipIndexing(ctx context.Context) error { return s.engine.Index().Abandon(ctx) }

// Unindexed counts the texts that are not searchable yet.
func (s *Store) Unindexed(ctx context.Context) (int, error) { return s.engine.Index().Backlog(ctx) }
