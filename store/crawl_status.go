package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// CrawlStatus is how the whole crawl stands.
type CrawlStatus struct {
	Paused bool
	// Queued counts the URLs that are due, and Waiting those of them by what they wait for.
	Queued  int
	Waiting map[Wait]int
	Pages   int
	Seeds   int
	// Sites counts those with any URL, and Failing those of them that are in trouble.
	Sites, Failing int
	// Workers counts the processes that are crawling.
	Workers int
	// NextTurn is when a site is next ready, or zero if none will be.
	NextTurn time.Time
}

// beingCrawled is false of a site that is excluded or out of scope, or has nothing more to fetch.
func (c *conn) beingCrawled() string {
	const hasWork = `waiting <> 'excluded' AND EXISTS (SELECT 1 FROM urls WHERE urls.site = sites.site AND urls.due_at IS NOT NULL)`
	if c.terms().Crawl.Scope == policy.ScopeSeeds {
		return `sites.seeded AND ` + hasWork
	}
	return hasWork
}

// Status counts the queue and the pages.
func (s *Store) Status(ctx context.Context) (CrawlStatus, error) {
	status := CrawlStatus{Waiting: map[Wait]int{}}
	c := s.readInBulk(ctx, "counting the crawl")
	var reason Wait
	var count int
	c.Each(db.Fields{&reason, &count}, func() {
		if count > 0 {
			status.Waiting[reason] += count
			status.Queued += count
		}
	}, `SELECT CASE WHEN not_before > $1 AND lease IS NULL THEN waiting ELSE '' END AS reason, sum(`+dueURLs+`)
		FROM sites WHERE (due_at <= $1 OR lease IS NOT NULL) AND `+c.beingCrawled()+` GROUP BY reason`, c.Now)
	c.Get(db.Fields{&status.Paused, &status.Pages, &status.Seeds, &status.Sites, &status.Workers}, `SELECT paused, (SELECT count(*) FROM pages),
		(SELECT count(*) FROM urls WHERE seeded), (SELECT count(*) FROM sites WHERE seeded OR discovered > 0),
		(SELECT count(*) FROM workers WHERE seen_at > $1 AND state = $2) FROM control`, c.Now.Add(-workerSilence), Working)
	status.Failing = c.countFailing()
	status.NextTurn = db.Value[time.Time](c, `SELECT min(`+readyWithWork+`) FROM sites WHERE ready_at IS NOT NULL AND `+c.beingCrawled(), c.Now)
	return status, c.Err
}

func (c *conn) countFailing() int {
	return db.Value[int](c, `SELECT count(*) FROM sites WHERE trouble <> '' AND `+c.beingCrawled())
}

// CountFailing is Status for that one figure, and much quicker.
func (s *Store) CountFailing(ctx context.Context) (int, error) {
	c := s.readInBulk(ctx, "counting failing sites")
	failing := c.countFailing()
	return failing, c.Err
}
