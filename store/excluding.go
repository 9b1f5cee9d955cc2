package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/owners"
)

// OptOut excludes sites and sections, all or none, and returns since when each
// has been stopped. It returns after the commit is on disk.
func (s *Store) OptOut(ctx context.Context, request exclusion.OptOuts) (since []time.Time, err error) {
	starts := make([]site.URL, len(request.Rules))
	for i, rule := range request.Rules {
		starts[i] = rule.Start()
	}
	err = s.db.Write(ctx, "opting out", db.OptOut, func(c *db.Conn) error {
		added, err := exclusions.OptOut(c, request)
		if err != nil {
			return err
		}
		for _, rule := range request.Repeated(added) {
			casebook.NoteRepeatedOptOut(c, rule, exclusion.FromForm)
		}
		owners.AlertOfOptOuts(c, added)
		verdicts, err := exclusions.Verdicts(c, starts)
		since = since[:0]
		for _, verdict := range verdicts {
			since = append(since, verdict.RefusedSince(request.Uses))
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		s.Exclusions.DoubtReadiness()
	}
	return since, err
}

// ExcludeAsOwner adds an owner's exclusion. With deleteNow its pages are hidden
// whatever the policy says, and deleted by a chore.
func (s *Store) ExcludeAsOwner(ctx context.Context, rule site.Rule, deleteNow bool) error {
	return s.db.Write(ctx, "excluding for an owner", db.Urgent, func(c *db.Conn) error {
		return excludeAsOwner(c, []site.Rule{rule}, deleteNow)
	})
}

// Lift counts the exclusions that it changes, and returns the sources that still refuse one of its uses.
// A takedown's case learns of it in the same commit.
func (s *Store) Lift(ctx context.Context, lift exclusion.Lift, by audit.By) (count int, remaining []exclusion.Source, err error) {
	var lifted exclusions.Lifted
	err = s.db.Write(ctx, "lifting an exclusion", db.Urgent, func(c *db.Conn) (err error) {
		lifted, err = exclusions.Lift(c, lift, by)
		if err != nil || !lift.EndsTakedowns() {
			return err
		}
		return casebook.NoteLifted(c, lifted.Spellings, by)
	})
	return lifted.Count, lifted.Remaining, err
}

// LogDenial adds a request that the proxy did not send to a site's history, for a bot with some uses.
func (s *Store) LogDenial(ctx context.Context, denial frontier.Denial, uses usage.Set) error {
	return s.db.Write(ctx, "logging what the proxy did not send", db.CrawlStep, func(c *db.Conn) error {
		if denial.Reason != frontier.DeniedExcluded {
			frontier.LogDenial(c, denial, false)
			return nil
		}
		verdict, err := exclusions.Verdict(c, denial.URL)
		if err != nil {
			return err
		}
		known, err := casebook.KnownToOwner(c, verdict.For(uses))
		frontier.LogDenial(c, denial, len(known) == 0)
		return err
	})
}
