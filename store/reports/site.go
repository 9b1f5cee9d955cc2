package reports

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// MaxQueuedCounted bounds the counting of one site's queue.
const MaxQueuedCounted = 10_000

// MaxPathsListed bounds the exclusions of paths in one site's report.
const MaxPathsListed = 200

// SiteReport is why a site is or is not being crawled.
type SiteReport struct {
	Site  site.Site
	Known bool
	frontier.SiteState
	Priority int
	Score    *float64
	Leased   bool
	// NoWorker says that no crawling process has reported lately.
	NoWorker bool
	// Failing is false of a site that is in trouble but is no longer crawled.
	Failing    bool
	Rest       frontier.Rest
	NextWork   time.Time // zero when nothing is queued
	CrawlDelay time.Duration
	Queued     int
	Pages      int
	// Exclusions holds those of the whole site, then the first of its paths.
	Exclusions exclusion.Verdict
	// ExcludedSince is for the built-in crawler, and RefusedUses for any.
	ExcludedSince time.Time
	RefusedUses   exclusion.RefusedUses
	// FileRetryAt is zero unless a file other than robots.txt could not be read.
	FileRetryAt time.Time
	// Held is true under a legal hold on the site itself, not on a case.
	Held bool
	// Rules and CappedUntil say what holds for bots that a proxy inspects, which leave no Rest behind.
	Rules       []frontier.Origin
	CappedUntil time.Time
	// Confidential is what a report for the site's owner leaves out. It is zero in any other.
	Confidential pages.Confidential
}

// Site works for unknown sites too.
func (s *Store) Site(ctx context.Context, name site.Site) (*SiteReport, error) {
	c := s.db.ReadInBulk(ctx, "reporting on a site")
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	r := &SiteReport{Site: name}
	if err := r.readQueue(c, terms); err != nil {
		return nil, err
	}
	if err := r.readPace(ctx, frontier.New(s.db), terms); err != nil {
		return nil, err
	}
	return r, r.readExclusions(c, terms)
}

func (r *SiteReport) readQueue(c *db.Conn, terms *policy.Policy) (err error) {
	r.Known = c.Get(db.Fields{&r.Priority, &r.Score, &r.Leased, &r.Failing},
		`SELECT priority, score, lease IS NOT NULL, `+failing(terms)+` FROM sites WHERE site = $1`, r.Site)
	r.Queued = db.Value[int](c, `SELECT count(*) FROM (SELECT 1 FROM urls WHERE site = $1 AND due_at <= $2 LIMIT $3) AS due`,
		r.Site, c.Now, MaxQueuedCounted)
	r.Pages = db.Value[int](c, `SELECT count(*) FROM pages WHERE site = $1`, r.Site)
	r.FileRetryAt = db.Value[time.Time](c, `SELECT min(retry_at) FROM copies WHERE site = $1`, r.Site)
	r.SiteState, r.Rest, err = frontier.StateOf(c, r.Site)
	if err != nil {
		return err
	}
	r.NextWork, err = frontier.EarliestWork(c, r.Site)
	if err != nil {
		return err
	}
	working, err := logbook.CountWorking(c)
	r.NoWorker = !r.Leased && working == 0
	return err
}

func (r *SiteReport) readPace(ctx context.Context, queue *frontier.Store, terms *policy.Policy) (err error) {
	r.CrawlDelay, err = queue.CrawlDelay(ctx, r.Site)
	if err != nil {
		return err
	}
	r.Rules, err = queue.Origins(ctx, r.Site)
	if err != nil {
		return err
	}
	r.CappedUntil, err = queue.CapEnds(ctx, r.Site, r.Limits(terms.Crawl, r.Site), policy.Crawling)
	return err
}

func (r *SiteReport) readExclusions(c *db.Conn, terms *policy.Policy) error {
	r.Held = c.Exists(`SELECT 1 FROM holds WHERE site = $1 AND case_id = 0`, r.Site)
	verdict, err := exclusions.Verdict(c, r.Site.Home())
	if err != nil {
		return err
	}
	whole := verdict.OfWholeSite()
	// A set of uses comes before those that it includes.
	slices.SortStableFunc(whole, func(a, b exclusion.Exclusion) int { return cmp.Compare(a.Uses, b.Uses) })
	r.RefusedUses = whole.RefusedUses()
	r.ExcludedSince = r.RefusedUses.Stop(terms.Bot)
	r.Failing = r.Failing && r.ExcludedSince.IsZero() // the queue learns of an exclusion a moment later
	// An owner's many deleted pages must not push out an opt-out. What may be confidential comes last, so that it pushes out nothing.
	paths, err := exclusions.Where(c, `site = $1 AND path > ''
		ORDER BY NOT (source = 'owner' AND scope <> 'url'), source <> 'form', source <> 'owner', path, uses LIMIT $2`,
		r.Site, MaxPathsListed)
	r.Exclusions = slices.Concat(whole, paths)
	return err
}
