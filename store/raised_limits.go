package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// rereadCounter is one more than the least depth at which pages may hold more than was taken from them, or 0.
const rereadCounter counter = "reread_from"

// oweRereading notes a policy under which more links are followed, or more of a page is kept.
func (c *conn) oweRereading(current Published, next policy.Crawl) {
	old := current.Crawl
	depth := old.MaxDepth
	switch {
	case current.Version == 0:
		return
	case next.Scope != old.Scope && next.Scope == policy.ScopeWeb, next.Keep != old.Keep && old.Keep == policy.KeepText,
		next.MaxURLsPerSite > old.MaxURLsPerSite, next.MaxSitesPerDomain > old.MaxSitesPerDomain, next.MaxPathRepeats > old.MaxPathRepeats,
		next.MaxPageBytes > old.MaxPageBytes, next.MaxSitemapBytes > old.MaxSitemapBytes:
		depth = 0
	case next.MaxDepth <= old.MaxDepth:
		return
	}
	c.Exec(`UPDATE counters SET value = $2 WHERE name = $1 AND (value = 0 OR value > $2)`, rereadCounter, depth+1)
}

// ApplyRaisedLimits has the pages that a raised limit concerns read in full at their next visit,
// and queues the URLs that it brings within reach again.
func (s *Store) ApplyRaisedLimits(ctx context.Context) error {
	const op = "applying raised limits"
	r := s.read(ctx, op)
	owed := r.counter(rereadCounter)
	if owed == 0 {
		return r.Err
	}
	terms := r.terms()
	if r.Err != nil {
		return r.Err
	}
	const concerned = `depth >= $3 AND (etag IS NOT NULL OR modified IS NOT NULL OR outcome = 'too_deep')`
	if err := s.walkQueue(ctx, concerned, db.Fields{owed - 1}, func([]Entry) {}, terms.Crawl.MaxDepth); err != nil {
		return err
	}
	_, err := s.exec(ctx, op, db.Background, `UPDATE counters SET value = 0 WHERE name = $1 AND value = $2`, rereadCounter, owed)
	return err
}
