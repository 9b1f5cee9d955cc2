package frontier

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// The URLs of this many seeds are found in one reading of the queue.
const seedsPerReading = 5000

// reviewSeeds brings the URLs of seeds in line with what those are now, and shows each to look first.
// A URL whose seed was never recorded counts as unseeded on the sites that have none left.
func (s *Store) reviewSeeds(ctx context.Context, seeds db.IDList, seedless []site.Site, look func(*Entry)) error {
	const ofSeeds = `(coalesce(seed, id) {ids $3} OR seed IS NULL AND site {texts $4})`
	for some := range slices.Chunk(seeds, seedsPerReading) {
		err := s.walkQueue(ctx, ofSeeds, db.Fields{some, db.Texts(seedless)}, policy.MaxDepth, func(e *Entry) {
			e.SeedRemoved = e.SeedRemoved || e.SeedID == 0
			look(e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walkQueue shows look the URLs that meet a condition, whose arguments start at $3, and then applies their limits to them.
func (s *Store) walkQueue(ctx context.Context, condition string, args db.Fields, maxDepth int, look func(*Entry)) error {
	const op = "applying new limits to the queue"
	for after := int64(0); ; {
		r := s.db.ReadInBulk(ctx, op)
		entries := db.List(r, (*Entry).fields, selectEntries+`id > $1 AND `+condition+` ORDER BY id LIMIT $2`,
			slices.Concat(db.Fields{after, db.RowsPerRead}, args)...)
		if len(entries) == 0 {
			return r.Err
		}
		after = entries[len(entries)-1].ID
		for i := range entries {
			look(&entries[i])
		}
		err := db.ForEach(ctx, s.db, op, entries, func(c *db.Conn, e Entry) error {
			applyLimits(c, &e, maxDepth)
			return nil
		})
		if err != nil {
			return err
		}
	}
}

func applyLimits(c *db.Conn, e *Entry, maxDepth int) {
	why := e.OutOfReach(maxDepth)
	switch {
	case why == "" && e.Outcome.IsOutOfReach():
		LockSites(c, e.URL.Site)
		Requeue(c, e.ID)
		countDiscovered(c, e.URL.Site, 1)
		Wake(c, e.URL.Site)
	case why == "" && len(e.ETag)+len(e.Modified) > 0:
		ReadInFull(c, e.ID)
	case why != "" && why != e.Outcome && (!e.DueAt.IsZero() || e.Outcome.IsOutOfReach()):
		setAside(c, e, why)
	}
}

func setAside(c *db.Conn, e *Entry, why Outcome) {
	LockSites(c, e.URL.Site)
	c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL, attempts = 0, cause = '', shape = NULL, etag = NULL, modified = NULL
		WHERE id = $1`, e.ID, why)
	if !e.Outcome.IsOutOfReach() {
		countDiscovered(c, e.URL.Site, -1)
	}
}

// rereadCounter is one more than the least depth at which pages may hold more than was taken from them, or 0.
const rereadCounter db.Counter = "reread_from"

// AdoptPolicy ends the rests that a new policy may have outdated, and notes if more links are followed
// under it, or more of a page is kept.
func AdoptPolicy(c *db.Conn, old policies.Published, next policy.Crawl) {
	c.Exec(`UPDATE sites SET not_before = NULL, waiting = '', ready_at = $1 WHERE lease IS NULL AND due_at <= $1 AND waiting {texts $2}`,
		c.Now, db.Texts([]Wait{WaitPace, WaitCap, WaitScope, WaitUnreachableBot}))
	depth, isRaised := raisedFrom(old.Crawl, next)
	if old.Version == 0 || !isRaised {
		return
	}
	owed := c.Bump(rereadCounter, 0)
	if owed == 0 || owed > depth+1 {
		c.Set(rereadCounter, depth+1)
	}
}

// raisedFrom returns the least depth at which a page may yield more under the next policy.
func raisedFrom(old, next policy.Crawl) (depth int64, isRaised bool) {
	switch {
	case next.Scope != old.Scope && next.Scope == policy.ScopeWeb, next.Keep != old.Keep && old.Keep == policy.KeepText,
		next.MaxURLsPerSite > old.MaxURLsPerSite, next.MaxSitesPerDomain > old.MaxSitesPerDomain, next.MaxPathRepeats > old.MaxPathRepeats,
		next.MaxPageBytes > old.MaxPageBytes, next.MaxSitemapBytes > old.MaxSitemapBytes:
		return 0, true
	}
	return int64(old.MaxDepth), next.MaxDepth > old.MaxDepth
}

// ApplyRaisedLimits has the pages that a raised limit concerns read in full at their next visit,
// and queues the URLs that it brings within reach again.
func (s *Store) ApplyRaisedLimits(ctx context.Context) error {
	const op = "applying raised limits"
	owed, err := s.db.Progress(ctx, rereadCounter)
	if err != nil || owed == 0 {
		return err
	}
	terms, err := policies.Terms(s.db.Read(ctx, op))
	if err != nil {
		return err
	}
	const concerned = `depth >= $3 AND (etag IS NOT NULL OR modified IS NOT NULL OR outcome = 'too_deep')`
	if err := s.walkQueue(ctx, concerned, db.Fields{owed - 1}, terms.Crawl.MaxDepth, func(*Entry) {}); err != nil {
		return err
	}
	return s.db.Write(ctx, op, db.Background, func(c *db.Conn) error {
		if c.Bump(rereadCounter, 0) == owed { // or else a later policy has raised more
			c.Set(rereadCounter, 0)
		}
		return nil
	})
}
