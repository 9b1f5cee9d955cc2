package chores

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// OfStore keeps the queue, the pages, the index and the logs in order.
func OfStore(st *store.Store, search bool, retention time.Duration) []Chore {
	indexing := Chore{"indexing", 250 * time.Millisecond, st.Pages.IndexTexts}
	if !search {
		indexing = Chore{"forgetting texts to index", time.Minute, st.Pages.SkipIndexing}
	}
	return []Chore{
		{"applying exclusions to the queue", time.Second, st.ReviewQueue},
		{"deleting taken-down pages", time.Second, st.DeleteTakedowns},
		{"deleting excluded and expired pages", time.Second, st.DeleteDuePages},
		{"pruning logs", 10 * time.Minute, func(ctx context.Context) error { return st.Prune(ctx, retention) }},
		{"erasing", time.Second, st.EraseWhenDue},
		indexing,
	}
}

// Finish is for a process that ends by itself: it leaves nothing due, and nothing
// to erase. It returns store.ErrLongReader only if nothing else went wrong.
func Finish(ctx context.Context, st *store.Store, chores []Chore) error {
	if err := Once(ctx, chores); err != nil {
		return err
	}
	return st.Erase(ctx)
}

// OfCases deletes what was written in cases that closed long enough ago.
func OfCases(st *store.Store, after time.Duration) Chore {
	return Chore{"deleting closed cases' messages", 10 * time.Second, func(ctx context.Context) error {
		return st.Cases.DeleteTexts(ctx, after)
	}}
}
