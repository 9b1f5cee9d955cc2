package store

import (
	"context"
	"iter"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Doorstep itself does not call these. They stay for programs that were written against them.

// ReleaseHold is EndCaseHold by deleting.
func (s *Store) ReleaseHold(ctx context.Context, id int64, by By) error {
	return s.EndCaseHold(ctx, id, EndByDeleting, by)
}

// OptOutsIn is OptOutsFrom for the first page.
func (s *Store) OptOutsIn(ctx context.Context, window Window, limit int) (count int, first []Exclusion, err error) {
	return s.OptOutsFrom(ctx, window, 0, limit)
}

// Rescope sets the scope of each of a case's targets; an empty scope leaves one out.
func (s *Store) Rescope(ctx context.Context, id int64, revision int, scopes []site.Scope, by By) error {
	return s.changeUndecided(ctx, id, revision, func(c *conn, k *Case) (err error) {
		targets := k.Included()
		if len(scopes) != len(targets) {
			return ErrCaseChanged
		}
		for i, scope := range scopes {
			if targets[i].LeftOut = scope == ""; targets[i].LeftOut {
				continue
			}
			if targets[i].Rule, err = targets[i].Site.RuleAt(scope, targets[i].Asked); err != nil {
				return err
			}
		}
		c.revise(id)
		_, err = c.amend(k, Amendment{Targets: targets}, by)
		return err
	})
}

// ApplyRobots is ApplyRules for a judge that needs only the URL.
func (s *Store) ApplyRobots(ctx context.Context, root site.URL, refusal func(site.URL) Outcome) error {
	return s.ApplyRules(ctx, root, func(page Page) (usage.Preferences, Outcome) { return page.Usage, refusal(page.URL) })
}

// StoppedSection returns the opt-out of a section that covers a rule and stops every bot, or a zero Exclusion.
func (s *Store) StoppedSection(ctx context.Context, rule site.Rule) (Exclusion, error) {
	standing, err := s.StandingOfSection(ctx, rule)
	if !standing.StopsAll {
		return Exclusion{}, err
	}
	return standing.OptOut, err
}

// PagesFor is Pages as far as a borrower may have them, unless that is nil.
func (s *Store) PagesFor(ctx context.Context, borrower *Borrower) iter.Seq2[Page, error] {
	return s.Select(ctx, Selection{Borrower: borrower})
}

// SitesAfter lists known sites that start with prefix, in order.
func (s *Store) SitesAfter(ctx context.Context, prefix, after string, limit int) ([]site.Site, error) {
	c := s.readInBulk(ctx, "listing sites")
	prefix, after = db.Storable(prefix), db.Storable(after)
	names := db.Column[site.Site](c, `SELECT site FROM sites WHERE site >= $1 AND site <> $2 AND site < $3 ORDER BY site LIMIT $4`, max(prefix, after), after, db.AfterPrefix(prefix), limit)
	return names, c.Err
}
