package frontier

import (
	"cmp"
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// The reasons for which nothing would be fetched.
var (
	ErrExcluded   = errors.New("the address is excluded")
	ErrOutOfReach = errors.New("no seed leads there")
)

// CheckNotExcluded returns ErrExcluded if the built-in crawler may not fetch a URL.
func CheckNotExcluded(c *db.Conn, u site.URL) error {
	verdict, err := exclusions.CrawlersVerdict(c, u)
	if err == nil && verdict.Excluded() {
		return ErrExcluded
	}
	return err
}

// InScope is false of a site that is not crawled for want of a seed.
func InScope(c *db.Conn, name site.Site) (bool, error) {
	seeded := c.Exists(`SELECT 1 FROM sites WHERE site = $1 AND seeded`, name)
	terms, err := policies.Terms(c)
	return err == nil && terms.Crawl.InScope(seeded), err
}

func checkInScope(c *db.Conn, name site.Site) error {
	inScope, err := InScope(c, name)
	if err == nil && !inScope {
		return ErrOutOfReach
	}
	return err
}

// Recrawl makes a known URL the next that its site is asked for. It returns ErrNotFound,
// ErrExcluded or ErrOutOfReach where nothing would be fetched. One that was disallowed meets robots.txt again.
func (s *Store) Recrawl(ctx context.Context, u site.URL, by audit.By) (wasDisallowed bool, err error) {
	err = s.db.Write(ctx, "bringing a visit forward", db.Urgent, func(c *db.Conn) error {
		LockSites(c, u.Site)
		entry, err := fetchableEntry(c, u)
		if err != nil {
			return err
		}
		if entry.Outcome == Excluded || entry.Outcome.IsOutOfReach() {
			Requeue(c, entry.ID)
		}
		c.Exec(`UPDATE urls SET due_at = 1 WHERE id = $1`, entry.ID)
		Wake(c, u.Site)
		logbook.Audit(c, by, audit.Recrawl, u.String())
		wasDisallowed = entry.Outcome == Disallowed
		return nil
	})
	return wasDisallowed, err
}

func fetchableEntry(c *db.Conn, u site.URL) (*Entry, error) {
	if err := CheckNotExcluded(c, u); err != nil {
		return nil, err
	}
	entry, err := EntryAt(c, u)
	if entry == nil {
		return nil, cmp.Or(err, db.ErrNotFound)
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	if entry.OutOfReach(terms.Crawl.MaxDepth) != "" || entry.Outcome == Unseeded {
		return nil, ErrOutOfReach
	}
	return entry, checkInScope(c, u.Site)
}

// RecrawlSite makes every URL of a site that has a visit ahead due now, and returns how many of its
// URLs are due then. What was learnt about the site's parameters is forgotten. Its errors are Recrawl's.
func (s *Store) RecrawlSite(ctx context.Context, name site.Site, by audit.By) (due int, err error) {
	const op = "bringing a site's visits forward"
	err = s.db.Write(ctx, op, db.Urgent, func(c *db.Conn) error { return startRecrawl(c, name, by) })
	if err != nil {
		return 0, err
	}
	err = s.db.Repeat(ctx, op, `UPDATE urls SET due_at = $2 WHERE id IN (SELECT id FROM urls WHERE site = $1 AND due_at > $2 LIMIT 100)`, name, s.db.Now())
	if err != nil {
		return 0, err
	}
	r := s.db.ReadInBulk(ctx, op)
	// What was taken for a repeat is judged afresh, unless it is a session that a redirect has replaced.
	repeats := db.Column[int64](r, `SELECT id FROM urls WHERE site = $1 AND outcome = $2 AND found_as <> $3`, name, Repeated, AsRedirect)
	err = db.ForEach(ctx, s.db, op, repeats, func(c *db.Conn, id int64) error {
		LockSites(c, name)
		if c.Exists(`SELECT 1 FROM urls WHERE id = $1 AND outcome = $2`, id, Repeated) {
			Requeue(c, id)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	err = s.db.Write(ctx, op, db.Urgent, func(c *db.Conn) error {
		Wake(c, name)
		return nil
	})
	due = db.Value[int](r, `SELECT count(*) FROM urls WHERE site = $1 AND due_at <= $2`, name, s.db.Now())
	return due, errors.Join(err, r.Err)
}

func startRecrawl(c *db.Conn, name site.Site, by audit.By) error {
	LockSites(c, name)
	isExcluded, err := exclusions.StopsSite(c, name)
	switch {
	case err != nil:
		return err
	case isExcluded:
		return ErrExcluded
	case !c.Exists(`SELECT 1 FROM urls WHERE site = $1`, name):
		return db.ErrNotFound
	}
	if err := checkInScope(c, name); err != nil {
		return err
	}
	SaveIdleParameters(c, name, "")
	logbook.AuditSite(c, by, audit.Recrawl, name, string(name))
	return nil
}
