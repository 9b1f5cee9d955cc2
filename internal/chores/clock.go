package chores

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// clockWatch decides when to search the store, which reads whole tables.
type clockWatch struct {
	store *store.Store
	// seen is the clock's last reading, and searchAt that of the next search.
	seen, searchAt time.Time
}

// OfClock brings back times from the future: at the start, when the clock has stepped back, and hourly.
func OfClock(st *store.Store) Chore {
	watch := &clockWatch{store: st}
	return Chore{"bringing back times from the future", time.Second, watch.look}
}

func (w *clockWatch) look(ctx context.Context) error {
	now := w.store.Now()
	hasSteppedBack := now.Before(w.seen.Add(-time.Minute))
	w.seen = now
	if !hasSteppedBack && now.Before(w.searchAt) {
		return nil
	}
	w.searchAt = now.Add(time.Minute)
	err := w.store.FollowClock(ctx)
	// After a step it looks again soon, since a visit under way may still save a time of the old clock.
	if err == nil && !hasSteppedBack {
		w.searchAt = now.Add(time.Hour)
	}
	return err
}
