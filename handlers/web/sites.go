package web

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// JobWait says what a check or a refresh at a site is waiting for, and until when.
func (f *Front) JobWait(ctx context.Context, name site.Site, purpose frontier.Purpose) (phrase.Phrase, error) {
	control, err := f.Store.Policies.Control(ctx)
	if err != nil || control.Paused {
		return phrase.New("why_paused"), err
	}
	rest, err := f.Store.Frontier.JobRest(ctx, name, purpose, f.Policy().Crawl)
	switch {
	case err != nil:
		return phrase.Phrase{}, err
	case rest.Reason == frontier.WaitUnreachableBot:
		return phrase.New("why_unconfigured"), nil
	case rest.Reason != frontier.WaitNone:
		return phrase.New(phrase.ID("why_"+rest.Reason), phrase.Moment("Moment", rest.Until)), nil
	}
	runs, err := f.someoneRunsJobs(ctx)
	if !runs {
		return phrase.New("why_no_worker"), err
	}
	return phrase.New("why_next"), err
}

func (f *Front) someoneRunsJobs(ctx context.Context) (bool, error) {
	proxies, err := f.Store.Accounts.Proxies(ctx)
	if err != nil || proxies.Inspecting {
		return proxies.Inspecting, err
	}
	workers, err := f.Store.Logbook.Workers(ctx)
	return slices.ContainsFunc(workers, func(w logbook.Worker) bool { return w.State == logbook.Working }), err
}

// ExistingHost returns the URL's host, or the name with or without www if DNS
// knows only that. exists is false only if DNS is sure that there is neither.
func (f *Front) ExistingHost(ctx context.Context, u site.URL) (host string, exists bool) {
	if u.Site.IsAddress() {
		return u.Host, true
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	others := slices.DeleteFunc(u.Site.Hosts(), func(other string) bool { return other == u.Host })
	for _, host := range append([]string{u.Host}, others...) {
		if _, err := f.Resolver.LookupNetIP(ctx, "ip", host+"."); err == nil || proof.CauseOf(err) != proof.NoSuchName {
			return host, true
		}
	}
	return u.Host, false
}
