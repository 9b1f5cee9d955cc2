package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/bulklists"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/keys"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/owners"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// firstYear is older than any release. A clock before it has not been set, and is no measure of anything.
const firstYear = 2026

// ErrClockUnset means that the clock cannot be right.
var ErrClockUnset = errors.New("the clock shows a time before this program was written; set it")

func (s *Store) overshoots(ctx context.Context, now time.Time) ([]db.Overshoot, error) {
	if now.Year() < firstYear {
		return nil, ErrClockUnset
	}
	published, err := s.Policies.Published(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(accounts.Overshoots(now), logbook.Overshoots(now), frontier.Overshoots(now, published.Crawl), casebook.Overshoots(now),
		exclusions.Overshoots(now), owners.Overshoots(now), keys.Overshoots(now), pages.Overshoots(now), bulklists.Overshoots(now)), nil
}

// FollowClock brings back the times that lie further ahead than any rule could have put them.
func (s *Store) FollowClock(ctx context.Context) error {
	now := s.Now()
	overshoots, err := s.overshoots(ctx, now)
	if err != nil {
		return err
	}
	for _, overshoot := range overshoots {
		if err := s.db.BringBack(ctx, overshoot, now); err != nil {
			return err
		}
	}
	return nil
}

// AheadOfClock names the kinds of time that FollowClock would bring back.
func (s *Store) AheadOfClock(ctx context.Context) (kinds []string, err error) {
	now := s.Now()
	overshoots, err := s.overshoots(ctx, now)
	if err != nil {
		return nil, err
	}
	for _, overshoot := range overshoots {
		err := s.db.EachOvershot(ctx, overshoot, now, func(found []string) error {
			if len(found) > 0 && !slices.Contains(kinds, overshoot.What) {
				kinds = append(kinds, overshoot.What)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return kinds, nil
}
