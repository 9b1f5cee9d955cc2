package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// BotExclusions answers the gate for another bot than the built-in crawler.
type BotExclusions struct {
	store *Store
	uses  usage.Set
}

// ExclusionsFor returns those that refuse one of a bot's uses.
func (s *Store) ExclusionsFor(uses usage.Set) BotExclusions {
	return BotExclusions{store: s, uses: uses}
}

// Excluded is true if the store cannot say.
func (b BotExclusions) Excluded(ctx context.Context, u site.URL) (bool, error) {
	verdicts, err := b.store.CheckForGate(ctx, u)
	return err != nil || verdicts[0].For(b.uses).Excluded(), err
}

// SiteExcluded is Excluded for the URL's whole site.
func (b BotExclusions) SiteExcluded(ctx context.Context, u site.URL) (bool, error) {
	verdicts, err := b.store.CheckForGate(ctx, u)
	return err != nil || verdicts[0].For(b.uses).ofWholeSite().Excluded(), err
}
