package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Submit is Suggest without the link.
func (s *Store) Submit(ctx context.Context, home site.URL, review bool, due time.Duration) (waits bool, err error) {
	waits, _, err = s.Suggest(ctx, home, review, due)
	return waits, err
}

const submissionsOf = `FROM cases JOIN case_targets ON case_id = id WHERE site = $1 AND kind = 'submission'`

// Suggest queues a suggested site, or with review opens a case for it unless it
// is seeded or has one. It reports whether the site waits for staff, and the
// private link of a case that it opened.
func (s *Store) Suggest(ctx context.Context, home site.URL, review bool, due time.Duration) (waits bool, link secret.Token, err error) {
	r := s.read(ctx, "saving a suggested site")
	seeded := r.Exists(`SELECT 1 FROM sites WHERE site = $1 AND seeded`, home.Site)
	waits = r.Exists(`SELECT 1 `+submissionsOf+` AND closed_at IS NULL`, home.Site)
	switch {
	case seeded, r.Err != nil:
		return false, "", r.Err
	case !review:
		return false, "", s.write(ctx, "saving a suggested site", db.Background, func(c *conn) error { c.seedSubmitted(home); return nil })
	case waits:
		return true, "", nil
	}
	_, link, err = s.OpenCase(ctx, Request{Kind: Submission, Targets: []site.Rule{home.Site.Rule()}, Seed: home}, due)
	return true, link, err
}

func (c *conn) seedSubmitted(home site.URL) {
	c.frontier().seed([]Seed{{URL: home, MaxDepth: policy.MaxDepth}})
	c.Exec(`UPDATE urls SET submitted = TRUE WHERE site = $1 AND url = $2`, home.Site, home.String())
}

// fallBackToHTTP moves a submitted home page to http when https gives no answer
// at all, since people type a site's name and not its scheme.
func (c *conn) fallBackToHTTP(o *Origin) {
	if o.Failures == 0 || o.Status != 0 || o.Root.Scheme != "https" {
		return
	}
	plain := o.Root
	plain.Scheme = "http"
	c.Exec(`UPDATE urls SET url = $3 WHERE site = $1 AND url = $2 AND submitted AND outcome = $4
		AND NOT EXISTS (SELECT 1 FROM urls WHERE site = $1 AND url = $3)`, o.Root.Site, o.Root.String(), plain.String(), Queued)
}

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

// SubmissionOf says what has become of a suggested site.
func (s *Store) SubmissionOf(ctx context.Context, name site.Site) (SubmissionState, error) {
	c := s.read(ctx, "reading a suggested site's state")
	state := c.submissionOf(name)
	return state, c.Err
}

func (c *conn) submissionOf(name site.Site) SubmissionState {
	hasSeed := func(outcomes ...Outcome) bool {
		return c.Exists(`SELECT 1 FROM urls WHERE site = $1 AND seeded AND outcome {texts $2}`, name, db.Texts(outcomes))
	}
	switch {
	case !c.checkOne(name.Home()).WholeSiteSince().IsZero():
		return SubmissionExcluded
	case !c.Exists(`SELECT 1 FROM sites WHERE site = $1 AND seeded`, name):
		return c.submissionCase(name)
	case c.Exists(`SELECT 1 FROM pages WHERE site = $1`, name):
		return SubmissionVisited
	case hasSeed(Disallowed):
		return SubmissionRefused
	case hasSeed(Failed, NotPublic, Gone), c.Exists(`SELECT 1 FROM origins WHERE site = $1 GROUP BY site HAVING min(failures) > 0`, name):
		return SubmissionFailing
	case hasSeed(Queued):
		return SubmissionQueued
	}
	return SubmissionVisited
}

func (c *conn) submissionCase(name site.Site) SubmissionState {
	switch db.Value[CaseState](c, `SELECT state `+submissionsOf+` ORDER BY id DESC LIMIT 1`, name) {
	case CaseOpen, CaseWaiting:
		return SubmissionReview
	case CaseRejected:
		return SubmissionDeclined
	default:
		return SubmissionNone
	}
}
