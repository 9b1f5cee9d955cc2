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

// firstFormatWithHolds is the first in which a legal hold has an exclusion of its own.
const firstFormatWithHolds = 8

// finishUpgrade does the steps of an upgrade that SQL alone cannot.
func (s *Store) finishUpgrade(ctx context.Context) error {
	if err := s.learnTracking(ctx); err != nil {
		return err
	}
	from, err := s.db.Progress(ctx, db.UpgradingFrom)
	if err != nil || from == 0 {
		return err
	}
	return s.db.Write(ctx, "finishing the upgrade", db.Urgent, func(c *db.Conn) (err error) {
		if from < firstFormatWithHolds {
			err = exclusions.ExcludeHolds(c)
		}
		c.Drop(db.UpgradingFrom)
		return err
	})
}

// Raise trackingEdition whenever site.TrackingParameter grows.
const (
	trackingEdition            = 1
	trackingCounter db.Counter = "tracking_edition"
)

// learnTracking makes older exclusions ignore today's tracking parameters, and delete the pages that they missed.
func (s *Store) learnTracking(ctx context.Context) error {
	const op = "applying the list of tracking parameters"
	edition, err := s.db.Progress(ctx, trackingCounter)
	if err != nil || edition >= trackingEdition {
		return err
	}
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
	err = db.ForEach(ctx, s.db, op, rows, func(c *db.Conn, row pages.Row) error {
		verdict, err := exclusions.CrawlersVerdict(c, row.URL)
		for _, e := range verdict {
			err = cmp.Or(err, casebook.DeleteAgain(c, e))
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.db.RecordProgress(ctx, trackingCounter, trackingEdition)
}
