package web

import (
	"context"
	"errors"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// JobWait says what a check or a refresh at a site is waiting for, and until when.
func (f *Front) JobWait(ctx context.Context, name site.Site, purpose store.Purpose) (phrase.Phrase, error) {
	control, controlErr := f.Store.Control(ctx)
	workers, workersErr := f.Store.Workers(ctx)
	rest, restErr := f.Store.ErrandRest(ctx, name, purpose, f.Policy().Crawl)
	proxies, proxiesErr := f.Store.Proxies(ctx)
	if err := errors.Join(controlErr, workersErr, restErr, proxiesErr); err != nil {
		return phrase.Phrase{}, err
	}
	switch {
	case control.Paused:
		return phrase.New("why_paused"), nil
	case rest.Reason == store.WaitUnreachableBot:
		return phrase.New("why_unconfigured"), nil
	case rest.Reason != store.WaitNone:
		return phrase.New(phrase.ID("why_"+rest.Reason), phrase.Moment("Moment", rest.Until)), nil
	case !proxies.Inspecting && !slices.ContainsFunc(workers, func(w store.Worker) bool { return w.State == store.Working }):
		return phrase.New("why_no_worker"), nil
	}
	return phrase.New("why_next"), nil
}
