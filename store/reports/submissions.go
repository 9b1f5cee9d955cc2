package reports

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/casebook"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// SubmissionState is what anyone may know of a suggested site.
type SubmissionState string

// The states of a suggested site.
const (
	SubmissionNone     SubmissionState = "none"
	SubmissionReview   SubmissionState = "review"
	SubmissionDeclined SubmissionState = "declined"
	SubmissionExcluded SubmissionState = "excluded"
	SubmissionQueued   SubmissionState = "queued"
	SubmissionFailing  SubmissionState = "failing"
	SubmissionRefused  SubmissionState = "refused" // by the site's robots.txt
	SubmissionVisited  SubmissionState = "visited"
)

// Submission says what has become of a suggested site.
func (s *Store) Submission(ctx context.Context, name site.Site) (SubmissionState, error) {
	c := s.db.Read(ctx, "reading a suggested site's state")
	if isExcluded, err := exclusions.StopsSite(c, name); isExcluded || err != nil {
		return SubmissionExcluded, err
	}
	state := submissionState(c, name)
	return state, c.Err
}

func submissionState(c *db.Conn, name site.Site) SubmissionState {
	hasSeed := func(outcomes ...frontier.Outcome) bool {
		return c.Exists(`SELECT 1 FROM urls WHERE site = $1 AND seeded AND outcome {texts $2}`, name, db.Texts(outcomes))
	}
	switch {
	case !c.Exists(`SELECT 1 FROM sites WHERE site = $1 AND seeded`, name):
		return submissionCase(c, name)
	case c.Exists(`SELECT 1 FROM pages WHERE site = $1`, name):
		return SubmissionVisited
	case hasSeed(frontier.Disallowed):
		return SubmissionRefused
	case hasSeed(frontier.Failed, frontier.NotPublic, frontier.Gone),
		c.Exists(`SELECT 1 FROM origins WHERE site = $1 GROUP BY site HAVING min(failures) > 0`, name):
		return SubmissionFailing
	case hasSeed(frontier.Queued):
		return SubmissionQueued
	}
	return SubmissionVisited
}

func submissionCase(c *db.Conn, name site.Site) SubmissionState {
	switch db.Value[cases.State](c, `SELECT state `+casebook.SubmissionsOf+` ORDER BY id DESC LIMIT 1`, name) {
	case cases.Open, cases.Waiting:
		return SubmissionReview
	case cases.Rejected:
		return SubmissionDeclined
	default:
		return SubmissionNone
	}
}
