package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/store/policies"
)

const (
	usesChangedCounter db.Counter = "uses_changed" // the last policy that may hide or show stored pages
	usesAppliedCounter db.Counter = "uses_applied" // the last of those that the queue and the stored pages reflect
)

// Publish makes p the current policy if it differs from it, and has the queue and the exclusions follow.
func (s *Store) Publish(ctx context.Context, p policy.Policy, publisher policies.Publisher) error {
	return s.db.Write(ctx, "publishing the policy", db.Urgent, func(c *db.Conn) error {
		before, isNew, err := policies.Publish(c, p, publisher)
		if err != nil || !isNew {
			return err
		}
		exclusions.AdoptPolicy(c, before.Policy, p)
		crawlUnder(c, before, p)
		return nil
	})
}

// crawlUnder has the queue and the stored pages follow a new policy.
func crawlUnder(c *db.Conn, before policies.Published, p policy.Policy) {
	frontier.AdoptPolicy(c, before, p.Crawl)
	if corpus.JudgesOtherwise(&before.Policy, &p) {
		c.Raise(usesChangedCounter, before.Version+1)
	}
}

// unappliedPolicy returns today's policy, and the last change that the stored pages have yet to reflect, or 0.
func (s *Store) unappliedPolicy(ctx context.Context) (published policies.Published, changed int64, err error) {
	changed, err = s.db.Progress(ctx, usesChangedCounter)
	if err != nil {
		return published, 0, err
	}
	applied, err := s.db.Progress(ctx, usesAppliedCounter)
	if err != nil || changed <= applied {
		return published, 0, err
	}
	published, err = s.Policies.Published(ctx)
	return published, changed, err
}

// ApplyPolicy judges the queue and every stored page again, if a new policy may hide or show some.
// Nothing waits for it: the gate and every reader of pages ask the policy themselves.
func (s *Store) ApplyPolicy(ctx context.Context, judgeOf func(policy.Bot, frontier.Origin) pages.Judge) error {
	published, changed, err := s.unappliedPolicy(ctx)
	if err != nil || changed == 0 {
		return err
	}
	narrow, err := exclusions.Narrow(s.db.ReadInBulk(ctx, reviewing))
	if err != nil {
		return err
	}
	if err := s.forSites(ctx, exclusion.RulesOf(narrow), s.reviewSite); err != nil {
		return err
	}
	if err := s.Pages.JudgeAll(ctx, published.Bot, judgeOf); err != nil {
		return err
	}
	if err := s.Pages.BringBack(ctx); err != nil {
		return err
	}
	if err := s.Pages.NoteAllHidden(ctx, published.At); err != nil {
		return err
	}
	return s.db.RecordProgress(ctx, usesAppliedCounter, changed)
}
