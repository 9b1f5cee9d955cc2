package staff

import (
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const (
	chartDays = 30
	// Unusual opt-outs are pointed out for as long as pages wait to be deleted, by default.
	burstHours = 7 * 24
	maxBursts  = 5
	maxAlerts  = 20
	// A takedown that takes longer than this is pointed out.
	usualDeletion = 5 * time.Minute
)

func (s *server) overview(x *exchange) error {
	var summary console.Summary
	var errs [12]error
	summary.Counts, errs[0] = s.Store.CountCases(x.ctx)
	summary.Overdue, errs[1] = s.Store.Queue(x.ctx, store.CaseFilter{Overdue: true}, 0, 10)
	summary.OptOuts, errs[2] = s.Store.Tallies(x.ctx, store.TallyOptOuts, policy.Day, chartDays)
	summary.Fetches, errs[3] = s.Store.Tallies(x.ctx, store.TallyFetches, policy.Day, chartDays)
	summary.SlidingBursts, errs[4] = s.Store.Bursts(x.ctx, burstHours, s.Config.Cases.Burst, maxBursts)
	summary.Workers, errs[5] = s.Store.Workers(x.ctx)
	summary.Consumers, errs[6] = s.consumers(x)
	summary.LastChange, errs[7] = s.Store.LastChange(x.ctx)
	summary.OwnedOptOuts, errs[8] = s.Store.OwnedOptOuts(x.ctx, x.view.Now.Add(-burstHours*time.Hour), maxAlerts)
	summary.StillDeleting, errs[9] = s.Store.StillDeleting(x.ctx, x.view.Now.Add(-usualDeletion), maxAlerts)
	summary.DataSets, errs[10] = s.Store.DataSets(x.ctx)
	summary.FailingSites, errs[11] = s.Store.CountFailing(x.ctx)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	x.view.Path = "/"
	return x.render(console.Overview(x.view, x.form, &summary))
}

// consumers returns the tokens that follow the change feed.
func (s *server) consumers(x *exchange) ([]store.APIToken, error) {
	tokens, err := s.Store.Tokens(x.ctx)
	return slices.DeleteFunc(tokens, func(token store.APIToken) bool { return token.AckedAt.IsZero() }), err
}

func (s *server) setPaused(paused bool) func(*exchange) error {
	return func(x *exchange) error {
		// Stopping may be urgent, so only starting again needs a reason.
		by := store.By{Actor: x.view.Member.Name, Reason: web.Text(&x.form, "why", !paused, maxReasonLength)}
		return x.save(s.overview, "/", func() error { return s.Store.SetPaused(x.ctx, paused, by) })
	}
}
