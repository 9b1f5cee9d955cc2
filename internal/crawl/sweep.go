package crawl

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// Chore is housekeeping that is repeated for as long as a process runs. It is
// safe for several processes to do the same one.
type Chore struct {
	Name  string
	Every time.Duration
	Do    func(context.Context) error
}

// StoreChores keeps the queue, the pages, the index and the logs in order.
func StoreChores(st *store.Store, search bool, retention time.Duration) []Chore {
	chores := []Chore{
		{"applying exclusions to the queue", time.Second, st.ReviewQueue},
		{"deleting pages", time.Second, st.Purge},
		{"pruning logs", 10 * time.Minute, func(ctx context.Context) error { return st.Prune(ctx, retention) }},
	}
	if search {
		chores = append(chores, Chore{"indexing", 500 * time.Millisecond, st.IndexTexts})
	}
	return chores
}

// Sweep repeats the chores until ctx ends.
func Sweep(ctx context.Context, log *slog.Logger, chores []Chore) {
	troubles := notices{log: log}
	var running sync.WaitGroup
	for _, chore := range chores {
		running.Go(func() {
			for ctx.Err() == nil {
				if err := chore.Do(ctx); err != nil {
					troubles.warn(ctx, chore.Name+" failed and will be tried again", err)
				}
				_ = sleep(ctx, chore.Every) // the loop checks ctx
			}
		})
	}
	running.Wait()
}

// SweepOnce does each chore to its end.
func SweepOnce(ctx context.Context, chores []Chore) error {
	var errs []error
	for _, chore := range chores {
		errs = append(errs, chore.Do(ctx))
	}
	return errors.Join(errs...)
}
