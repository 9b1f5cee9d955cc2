package staff

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/desk"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const (
	chartDays = 30
	// Unusual opt-outs are pointed out for as long as pages wait to be deleted, by default.
	burstHours = 7 * 24
	maxBursts  = 5
	maxOverdue = 10
	maxAlerts  = 20
	// A takedown that takes longer than this is pointed out.
	usualDeletion = 5 * time.Minute
)

func (s *server) overview(x *exchange) error {
	var summary console.Summary
	for _, load := range []func(*exchange, *console.Summary) error{s.loadCases, s.loadOptOuts, s.loadCrawl, s.loadReaders} {
		if err := load(x, &summary); err != nil {
			return err
		}
	}
	x.view.Path = "/"
	return x.render(console.Overview(x.view, x.form, &summary))
}

func (s *server) loadCases(x *exchange, summary *console.Summary) (err error) {
	summary.Counts, err = s.Store.CountCases(x.ctx)
	if err != nil {
		return err
	}
	summary.Overdue, err = s.Store.Queue(x.ctx, store.CaseFilter{Overdue: true}, 0, maxOverdue)
	if err != nil {
		return err
	}
	summary.StillDeleting, err = s.Store.StillDeleting(x.ctx, x.view.Now.Add(-usualDeletion), maxAlerts)
	return err
}

func (s *server) loadOptOuts(x *exchange, summary *console.Summary) (err error) {
	summary.OptOuts, err = s.Store.Tallies(x.ctx, store.TallyOptOuts, policy.Day, chartDays)
	if err != nil {
		return err
	}
	summary.Bursts, err = s.Store.Bursts(x.ctx, burstHours, s.Config.Cases.Burst, maxBursts)
	if err != nil {
		return err
	}
	summary.OwnedOptOuts, err = s.Store.OwnedOptOuts(x.ctx, x.view.Now.Add(-burstHours*time.Hour), maxAlerts)
	return err
}

func (s *server) loadCrawl(x *exchange, summary *console.Summary) (err error) {
	summary.Fetches, err = s.Store.Tallies(x.ctx, store.TallyFetches, policy.Day, chartDays)
	if err != nil {
		return err
	}
	summary.Workers, err = s.Store.Workers(x.ctx)
	if err != nil {
		return err
	}
	summary.FailingSites, err = s.Store.CountFailing(x.ctx)
	return err
}

func (s *server) loadReaders(x *exchange, summary *console.Summary) (err error) {
	summary.Consumers, err = s.consumers(x)
	if err != nil {
		return err
	}
	summary.LastChange, err = s.Store.LastChange(x.ctx)
	if err != nil {
		return err
	}
	summary.DataSets, err = s.Store.DataSets(x.ctx)
	return err
}

// consumers returns the tokens that follow the change feed.
func (s *server) consumers(x *exchange) ([]store.APIToken, error) {
	tokens, err := s.Store.Tokens(x.ctx)
	return slices.DeleteFunc(tokens, func(token store.APIToken) bool { return token.AckedAt.IsZero() }), err
}

func (s *server) setPaused(paused bool) func(*exchange) error {
	return func(x *exchange) error {
		// Stopping may be urgent, so only starting again needs a reason.
		by := store.By{Actor: x.view.Member.Name, Reason: web.Text(&x.form, "why", !paused, desk.MaxReasonLength)}
		return x.save(s.overview, "/", func() error { return s.Store.SetPaused(x.ctx, paused, by) })
	}
}
