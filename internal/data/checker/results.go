package checker

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// Report says what holds for a list now. It returns store.ErrNotFound for a link that is unknown or has expired.
func Report(ctx context.Context, st *store.Store, link secret.Token) (*bulk.Report, error) {
	// This is read before the exclusions, so that they include all that it has found.
	progress, err := st.BulkLists.Progress(ctx, link)
	if err != nil {
		return nil, err
	}
	list, err := st.BulkLists.List(ctx, link)
	if err != nil {
		return nil, err
	}
	results, err := resultsOf(ctx, st, list, progress)
	results = slices.DeleteFunc(results, bulk.Result.IsPending)
	return &bulk.Report{Progress: progress, Titles: list.Titles, Results: results, Total: len(list.Rows)}, err
}

func resultsOf(ctx context.Context, st *store.Store, list bulk.List, progress bulk.Progress) ([]bulk.Result, error) {
	homes := make([]site.URL, len(list.Rows))
	for i, row := range list.Rows {
		homes[i] = row.Site.Home()
	}
	verdicts, err := st.Exclusions.Check(ctx, homes...)
	if err != nil {
		return nil, err
	}
	results := make([]bulk.Result, len(list.Rows))
	for i, row := range list.Rows {
		results[i] = bulk.ResultOf(row, progress.Outcomes[i], verdicts[i])
	}
	return results, nil
}
