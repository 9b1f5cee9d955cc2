// Package reports answers the questions that span subjects: how a site, a URL or the whole crawl stands,
// and what was done when. It writes nothing.
package reports

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Store is safe for concurrent use.
type Store struct{ db db.Database }

// New is called by package store.
func New(database db.Database) *Store { return &Store{db: database} }

// CrawlStatus is how the whole crawl stands.
type CrawlStatus struct {
	Paused bool
	Disk   db.Disk
	// Queued counts the URLs that are due, and Waiting those of them by what they wait for.
	Queued  int
	Waiting map[frontier.Wait]int
	Pages   int
	Seeds   int
	// Sites counts those with any URL, and Failing those of them that are in trouble.
	Sites, Failing int
	// Workers counts the processes that are crawling.
	Workers int
	// NextTurn is when a site is next ready, or zero if none will be.
	NextTurn time.Time
}

// beingCrawled is the condition on a row of sites that is in scope, is not excluded, and has more to fetch.
func beingCrawled(terms *policy.Policy) string {
	const hasWork = `waiting <> 'excluded' AND EXISTS (SELECT 1 FROM urls WHERE urls.site = sites.site AND urls.due_at IS NOT NULL)`
	if terms.Crawl.InScope(false) {
		return hasWork
	}
	return `sites.seeded AND ` + hasWork
}

// failing is the one definition of a failing site: it is in trouble, and is still being crawled.
func failing(terms *policy.Policy) string { return `trouble <> '' AND ` + beingCrawled(terms) }

// Status counts the queue and the pages.
func (s *Store) Status(ctx context.Context) (status CrawlStatus, err error) {
	c := s.db.ReadInBulk(ctx, "counting the crawl")
	terms, err := policies.Terms(c)
	if err != nil {
		return status, err
	}
	status.Disk = s.db.Engine.Disk()
	status.Waiting = map[frontier.Wait]int{}
	var reason frontier.Wait
	var count int
	c.Each(db.Fields{&reason, &count}, func() {
		if count > 0 {
			status.Waiting[reason] += count
			status.Queued += count
		}
	}, `SELECT CASE WHEN not_before > $1 AND lease IS NULL THEN waiting ELSE '' END AS reason, sum(`+dueURLs+`)
		FROM sites WHERE (due_at <= $1 OR lease IS NOT NULL) AND `+beingCrawled(terms)+` GROUP BY reason`, c.Now)
	c.Get(db.Fields{&status.Paused, &status.Pages, &status.Seeds, &status.Sites, &status.Failing},
		`SELECT paused, (SELECT count(*) FROM pages), (SELECT count(*) FROM urls WHERE seeded),
		(SELECT count(*) FROM sites WHERE seeded OR discovered > 0), (SELECT count(*) FROM sites WHERE `+failing(terms)+`) FROM control`)
	status.NextTurn = db.Value[time.Time](c, `SELECT min(`+readyWithWork+`) FROM sites WHERE ready_at IS NOT NULL AND `+beingCrawled(terms), c.Now)
	status.Workers, err = logbook.CountWorking(c)
	return status, err
}

// CountFailing is much quicker than the whole status.
func (s *Store) CountFailing(ctx context.Context) (int, error) {
	c := s.db.ReadInBulk(ctx, "counting failing sites")
	terms, err := policies.Terms(c)
	if err != nil {
		return 0, err
	}
	count := db.Value[int](c, `SELECT count(*) FROM sites WHERE `+failing(terms))
	return count, c.Err
}
