package store

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Recrawl makes a known URL the next that its site is asked for. It returns ErrNotFound,
// ErrExcluded or ErrOutOfReach where nothing would be fetched. One that was disallowed meets robots.txt again.
func (s *Store) Recrawl(ctx context.Context, u site.URL, by By) (wasDisallowed bool, err error) {
	err = s.write(ctx, "bringing a visit forward", db.Urgent, func(c *conn) error {
		c.frontier().lockSites(u.Site)
		entry, known := c.frontier().entry(u)
		switch {
		case c.checkOne(u).Excluded():
			return ErrExcluded
		case !known:
			return ErrNotFound
		case entry.OutOfReach(c.terms().Crawl.MaxDepth) != "", entry.Outcome == Unseeded, !c.isInScope(u.Site):
			return ErrOutOfReach
		}
		if entry.Outcome == Excluded || entry.Outcome.IsOutOfReach() {
			c.frontier().requeue(entry.ID)
		}
		c.Exec(`UPDATE urls SET due_at = 1 WHERE id = $1`, entry.ID)
		c.frontier().wake(u.Site)
		c.audit(by, ActionRecrawl, u.String())
		wasDisallowed = entry.Outcome == Disallowed
		return nil
	})
	return wasDisallowed, err
}

// ErrOutOfReach means that no seed leads to a URL or site under today's limits.
var ErrOutOfReach = errors.New("no seed leads there")

func (c *conn) isInScope(name site.Site) bool {
	return c.terms().Crawl.Scope == policy.ScopeWeb || c.Exists(`SELECT 1 FROM sites WHERE site = $1 AND seeded`, name)
}

// RecrawlSite makes every URL of a site that has a visit ahead due now, and returns how many of its
// URLs are due then. What was learnt about the site's parameters is forgotten. Its errors are Recrawl's.
func (s *Store) RecrawlSite(ctx context.Context, name site.Site, by By) (due int, err error) {
	const op = "bringing a site's visits forward"
	err = s.write(ctx, op, db.Urgent, func(c *conn) error {
		c.frontier().lockSites(name)
		switch {
		case !c.checkOne(name.Home()).WholeSiteSince().IsZero():
			return ErrExcluded
		case !c.Exists(`SELECT 1 FROM urls WHERE site = $1`, name):
			return ErrNotFound
		case !c.isInScope(name):
			return ErrOutOfReach
		}
		c.Exec(`UPDATE sites SET idle_parameters = '' WHERE site = $1`, name)
		c.auditSite(by, ActionRecrawl, name, string(name))
		return nil
	})
	if err != nil {
		return 0, err
	}
	err = db.Repeat(ctx, s.engine, op, `UPDATE urls SET due_at = $2 WHERE id IN (SELECT id FROM urls WHERE site = $1 AND due_at > $2 LIMIT 100)`, name, s.Now())
	if err != nil {
		return 0, err
	}
	isRepeat := func(row urlRow) bool { return row.outcome == Repeated }
	if err := s.walkSite(ctx, op, name, isRepeat, (*conn).judgeAfresh); err != nil {
		return 0, err
	}
	err = s.write(ctx, op, db.Urgent, func(c *conn) error {
		c.frontier().wake(name)
		return nil
	})
	r := s.readInBulk(ctx, op)
	due = db.Value[int](r, `SELECT count(*) FROM urls WHERE site = $1 AND due_at <= $2`, name, r.Now)
	return due, errors.Join(err, r.Err)
}

// judgeAfresh queues a URL that was taken for a repeat, unless it is a session that a redirect has replaced.
func (c *conn) judgeAfresh(row urlRow) {
	if c.Exists(`SELECT 1 FROM urls WHERE id = $1 AND outcome = $2 AND found_as <> $3`, row.id, Repeated, AsRedirect) {
		c.frontier().requeue(row.id)
	}
}
