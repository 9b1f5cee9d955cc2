package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/owners"
	"github.com/doorstep-bot/doorstep/templates"
)

// heldCopy prefers the origin that was typed, then its host, then the latest
// read. One that could be read comes before one that could not.
func (s *server) heldCopy(ctx context.Context, form *templates.Form) (*frontier.Origin, error) {
	typed := strings.TrimSpace(form.Values.Get("site"))
	if typed == "" {
		if form.Values.Get("change") == "" { // a change can start from no file at all
			form.Refuse("robots", "problem_tester_empty")
		}
		return nil, nil
	}
	u := web.OneSite(form)
	if !form.OK() {
		return nil, nil
	}
	origins, err := s.Store.Frontier.Origins(ctx, u.Site)
	if err != nil {
		return nil, err
	}
	for _, fits := range []func(frontier.Origin) bool{
		func(o frontier.Origin) bool {
			return o.Root.Origin() == u.Origin() && (!o.ReadAt.IsZero() || strings.Contains(typed, "://"))
		},
		func(o frontier.Origin) bool { return o.Root.Host == u.Host && !o.ReadAt.IsZero() },
		func(frontier.Origin) bool { return true },
	} {
		if i := slices.IndexFunc(origins, fits); i >= 0 {
			return &origins[i], nil
		}
	}
	form.Refuse("site", "problem_no_copy")
	return nil, nil
}

// refreshRobots turns the store's reasons for not sending the crawler into faults.
func (s *server) refreshRobots(ctx context.Context, form *templates.Form, root site.URL) error {
	switch err := s.Store.Owners.RequestRobots(ctx, root); {
	case errors.Is(err, frontier.ErrExcluded):
		form.Refuse("site", "problem_site_excluded")
		return nil
	case !errors.Is(err, owners.ErrDailyLimit):
		return err
	}
	next, err := s.Store.Owners.NextRefresh(ctx, root.Site)
	form.RefuseAs("daily_limit", "site", phrase.New("refresh_put_off", phrase.Moment("Moment", next)))
	return err
}

// refreshWait says why a reading of robots.txt has not been made yet. It is empty if none waits.
func (s *server) refreshWait(ctx context.Context, root site.URL) (phrase.Phrase, error) {
	job, _, err := s.Store.Frontier.Reading(ctx, frontier.ForRobots, root.Origin())
	if errors.Is(err, store.ErrNotFound) {
		return phrase.Phrase{}, nil
	}
	if err != nil {
		return phrase.Phrase{}, err
	}
	if excluded, err := s.Store.Exclusions.Excluded(ctx, job.URL); excluded {
		return phrase.Phrase{}, err // it will never be made
	}
	return s.JobWait(ctx, job.URL.Site, frontier.ForRobots)
}
