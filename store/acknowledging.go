package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Acknowledge records how far a consumer has applied the change feed. It returns
// feed.ErrRewound if what the consumer saw is not what the feed now has.
func (s *Store) Acknowledge(ctx context.Context, consumer string, applied feed.Position) error {
	return s.db.Write(ctx, "saving a consumer's position", db.Urgent, func(c *db.Conn) error {
		if err := exclusions.CheckPosition(c, applied); err != nil {
			return err
		}
		accounts.Acknowledge(c, consumer, applied.Seq)
		return nil
	})
}
