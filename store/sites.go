package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// MaxQueuedCounted bounds the counting of one site's queue.
const MaxQueuedCounted = 10_000

// MaxPathsListed bounds the exclusions of paths in one site's report.
const MaxPathsListed = 200

// SiteReport is why a site is or is not being crawled.
type SiteReport struct {
	Site  site.Site
	Known bool
	SiteState
	Priority   int
	Score      *float64
	Leased     bool
	NoWorker   bool // no crawling process has reported lately
	Rest       Rest
	NextWork   time.Time // zero when nothing is queued
	CrawlDelay time.Duration
	Queued     int
	Pages      int
	// Exclusions holds those of the whole site, then the first of its paths.
	Exclusions []Exclusion
	// ExcludedSince is for the built-in crawler, and Refusals for any.
	ExcludedSince time.Time
	Refusals      Refusals
	// TDMRepRetryAt is zero unless pages wait for a tdmrep.json that could not be read.
	TDMRepRetryAt time.Time
	// Held is true under a legal hold on the site itself, not on a case.
	Held bool
	// Rules and CappedUntil say what holds for bots that a proxy inspects, which leave no Rest behind.
	Rules       []Origin
	CappedUntil time.Time
}

// ReportOn works for unknown sites too.
func (s *Store) ReportOn(ctx context.Context, name site.Site) (*SiteReport, error) {
	delay, err := s.CrawlDelay(ctx, name)
	if err != nil {
		return nil, err
	}
	rules, err := s.Origins(ctx, name)
	if err != nil {
		return nil, err
	}
	c, r := s.readInBulk(ctx, "reporting on a site"), &SiteReport{Site: name, CrawlDelay: delay, Rules: rules}
	r.SiteState, r.Rest, r.Known = c.frontier().state(name)
	if limits := c.terms().Crawl.LimitsFor(name).And(r.Staff).And(r.Owner.Limits); limits.DailyCap > 0 {
		r.CappedUntil = c.frontier().capEnds(name, limits.CapFor(policy.Crawling))
	}
	c.Get(db.Fields{&r.Priority, &r.Score, &r.Leased}, `SELECT priority, score, lease IS NOT NULL FROM sites WHERE site = $1`, name)
	r.NoWorker = !r.Leased && !c.Exists(`SELECT 1 FROM workers WHERE seen_at > $1 AND state = $2`, c.Now.Add(-workerSilence), Working)
	r.NextWork = c.frontier().earliestWork(name)
	r.Queued = db.Value[int](c, `SELECT count(*) FROM (SELECT 1 FROM urls WHERE site = $1 AND due_at <= $2 LIMIT $3) AS due`, name, c.Now, MaxQueuedCounted)
	r.Pages = db.Value[int](c, `SELECT count(*) FROM pages WHERE site = $1`, name)
	verdict := c.checkOneEveryUse(name.Home()).ofWholeSite()
	slices.SortStableFunc(verdict, func(a, b Exclusion) int { return cmp.Compare(a.Uses, b.Uses) }) // a set comes before those that it includes
	r.Exclusions, r.Refusals = verdict, verdict.refusals()
	r.TDMRepRetryAt = db.Value[time.Time](c, `SELECT min(tdmrep_retry_at) FROM origins WHERE site = $1`, name)
	r.Held = c.Exists(`SELECT 1 FROM holds WHERE site = $1 AND case_id = $2`, name, noCase)
	r.ExcludedSince = r.Refusals.Stop(c.terms().Bot)
	r.Exclusions = append(r.Exclusions, db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE site = $1 AND path > ''
		ORDER BY source <> 'owner', source <> 'form', path, uses LIMIT $2`, name, MaxPathsListed)...)
	return r, c.Err
}

// IsInScope is false of a site that is not crawled for want of a seed.
func (r *SiteReport) IsInScope(crawl policy.Crawl) bool {
	return r.Seeded || crawl.Scope == policy.ScopeWeb
}

// IsFailing is false of a site that is in trouble but is no longer crawled.
func (r *SiteReport) IsFailing(crawl policy.Crawl) bool {
	return r.Trouble.Cause != "" && r.ExcludedSince.IsZero() && !r.NextWork.IsZero() && r.IsInScope(crawl)
}

// ErrLimitsChanged means that someone else has set a site's limits since they were shown.
var ErrLimitsChanged = errors.New("the site's limits have changed since they were shown")

// Throttle sets staff's limits for a site; zero values remove them.
func (s *Store) Throttle(ctx context.Context, name site.Site, limits policy.Limits, by By) error {
	return s.write(ctx, "throttling a site", db.Urgent, func(c *conn) error {
		c.throttle(name, c.lockLimits(name), limits, by)
		return nil
	})
}

// ReplaceLimits is Throttle for someone who was shown the limits seen.
func (s *Store) ReplaceLimits(ctx context.Context, name site.Site, seen, limits policy.Limits, by By) error {
	return s.write(ctx, "throttling a site", db.Urgent, func(c *conn) error {
		current := c.lockLimits(name)
		if current != seen && current != limits {
			return ErrLimitsChanged
		}
		c.throttle(name, current, limits, by)
		return nil
	})
}

func (c *conn) lockLimits(name site.Site) policy.Limits {
	c.frontier().ensureSite(name)
	c.frontier().lockSites(name)
	state, _, _ := c.frontier().state(name)
	return state.Staff
}

func (c *conn) throttle(name site.Site, current, limits policy.Limits, by By) {
	if limits == current {
		return
	}
	c.Exec(`UPDATE sites SET staff_delay = $2, staff_cap = $3 WHERE site = $1`, name, limits.Delay, limits.DailyCap)
	c.frontier().reconsider(name)
	c.auditSite(by, ActionThrottle, name, fmt.Sprintf("%s: delay %s, daily cap %d", name, limits.Delay, limits.DailyCap))
}

// SetScore sets the operator's own measure of a site; nil removes it.
func (s *Store) SetScore(ctx context.Context, name site.Site, score *float64, by By) error {
	return s.write(ctx, "setting a score", db.Urgent, func(c *conn) error {
		c.frontier().ensureSite(name)
		c.Exec(`UPDATE sites SET score = $2 WHERE site = $1`, name, score)
		subject := string(name)
		if score != nil {
			subject += fmt.Sprint(": ", *score)
		}
		c.auditSite(by, ActionScore, name, subject)
		return nil
	})
}

// StoredPage is a page as staff see it: hidden ones too.
type StoredPage struct {
	Page
	Hidden bool
}

func (c *conn) withVisibility(pages []Page) []StoredPage {
	stored := make([]StoredPage, len(pages))
	for i, shown := range c.shown(pages) {
		stored[i] = StoredPage{Page: pages[i], Hidden: !shown}
	}
	return stored
}

// PagesOf lists a site's pages after an ID, without their text.
func (s *Store) PagesOf(ctx context.Context, name site.Site, after int64, limit int) ([]StoredPage, error) {
	c := s.readInBulk(ctx, "listing a site's pages")
	pages := c.withVisibility(db.List(c, (*Page).fields, `SELECT `+pageColumns+` FROM pages WHERE site = $1 AND id > $2 ORDER BY id LIMIT $3`, name, after, limit))
	return pages, c.Err
}

// PageByID returns a page with its text, or ErrNotFound.
func (s *Store) PageByID(ctx context.Context, id int64) (StoredPage, error) {
	var page Page
	c := s.read(ctx, "reading a page")
	if err := c.MustGet(page.fieldsWithText(), `SELECT `+pageColumns+`, body FROM pages JOIN texts ON texts.id = text_id WHERE pages.id = $1`, id); err != nil {
		return StoredPage{}, err
	}
	stored := c.withVisibility([]Page{page})[0]
	return stored, c.Err
}
