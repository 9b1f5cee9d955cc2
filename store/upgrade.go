package store

import (
	"cmp"
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// Raise trackingEdition whenever site.TrackingParameter grows. The counter is 0 in a store
// from before format 8, which also brought the table of holds.
const (
	trackingEdition            = 1
	trackingCounter db.Counter = "tracking_edition"
)

// finishUpgrade does the steps of an upgrade that SQL alone cannot. The counter is raised last, so they survive a crash.
func (s *Store) finishUpgrade(ctx context.Context) error {
	edition, err := s.db.Progress(ctx, trackingCounter)
	if err != nil || edition >= trackingEdition {
		return err
	}
	if err := s.db.Write(ctx, "excluding what older holds cover", db.Urgent, exclusions.ExcludeHolds); err != nil {
		return err
	}
	if err := s.learnTracking(ctx); err != nil {
		return err
	}
	return s.db.RecordProgress(ctx, trackingCounter, trackingEdition)
}

// learnTracking makes older exclusions ignore today's tracking parameters, and delete the pages that they missed.
func (s *Store) learnTracking(ctx context.Context) error {
	const op = "applying the list of tracking parameters"
	tracked, err := exclusions.WithTracking(s.db.ReadInBulk(ctx, op))
	if err != nil {
		return err
	}
	err = db.ForEach(ctx, s.db, op, tracked, func(c *db.Conn, e exclusion.Exclusion) error {
		exclusions.SavePlainPath(c, e)
		return casebook.DeleteAgain(c, e)
	})
	if err != nil {
		return err
	}
	rows, err := pages.WithQueries(s.db.ReadInBulk(ctx, op))
	if err != nil {
		return err
	}
	return db.ForEach(ctx, s.db, op, rows, func(c *db.Conn, row pages.Row) error {
		verdict, err := exclusions.CrawlersVerdict(c, row.URL)
		for _, e := range verdict {
			err = cmp.Or(err, casebook.DeleteAgain(c, e))
		}
		return err
	})
}
