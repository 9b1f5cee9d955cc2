package web

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// JobWait says what a check or a refresh at a site is waiting for, and until when.
func (f *Front) JobWait(ctx context.Context, name site.Site, purpose store.Purpose) (phrase.Phrase, error) {
	control, err := f.Store.Control(ctx)
	if err != nil || control.Paused {
		return phrase.New("why_paused"), err
	}
	rest, err := f.Store.ErrandRest(ctx, name, purpose, f.Policy().Crawl)
	switch {
	case err != nil:
		return phrase.Phrase{}, err
	case rest.Reason == store.WaitUnreachableBot:
		return phrase.New("why_unconfigured"), nil
	case rest.Reason != store.WaitNone:
		return phrase.New(phrase.ID("why_"+rest.Reason), phrase.Moment("Moment", rest.Until)), nil
	}
	runs, err := f.someoneRunsJobs(ctx)
	if !runs {
		return phrase.New("why_no_worker"), err
	}
	return phrase.New("why_next"), err
}

func (f *Front) someoneRunsJobs(ctx context.Context) (bool, error) {
	proxies, err := f.Store.Proxies(ctx)
	if err != nil || proxies.Inspecting {
		return proxies.Inspecting, err
	}
	workers, err := f.Store.Workers(ctx)
	return slices.ContainsFunc(workers, func(w store.Worker) bool { return w.State == store.Working }), err
}
