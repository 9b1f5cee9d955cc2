package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Closure is what a commit has closed to crawlers.
type Closure = db.Closure

// OnClosure has a function called after each exclusion, pause or revocation that this process
// commits, and before that is confirmed. The function must not write to the store.
func (s *Store) OnClosure(enforce func(context.Context, Closure)) { s.db.OnClosure(enforce) }
