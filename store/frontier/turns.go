package frontier

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Turn is what a proxy needs to know of a site before it asks for the lease.
type Turn struct {
	SiteState
	Leased bool
	// Relayed says that the latest lease is a proxy's, not the built-in crawler's.
	Relayed bool
	// ReadyAt is when the built-in crawler wants the site, or zero. While it is leased, it is the lease's end.
	ReadyAt time.Time
	// AwaitedSince goes with AwaitedUntil: the proxy that has waited longest holds both.
	AwaitedSince time.Time
}

// TurnAt works for unknown sites too.
func (s *Store) TurnAt(ctx context.Context, name site.Site) (Turn, error) {
	turn := Turn{Relayed: true}
	c := s.db.Read(ctx, "reading a site's turn")
	c.Get(append(turn.fields(), &turn.Leased, &turn.Relayed, &turn.ReadyAt, &turn.AwaitedSince),
		`SELECT `+stateColumns+`, lease IS NOT NULL AND ready_at > $2, relayed, ready_at, awaited_since FROM sites WHERE site = $1`, name, c.Now)
	return turn, c.Err
}

// ClaimSite leases one site for a proxy, whatever its rest, unless it is leased already.
func (s *Store) ClaimSite(ctx context.Context, name site.Site) (claim Claim, won bool, err error) {
	err = s.db.Write(ctx, "claiming a site", db.CrawlStep, func(c *db.Conn) error {
		claim = Claim{Lease: Lease{Site: name}}
		EnsureSite(c, name)
		won = c.Get(append(claim.fields(), &claim.token),
			`SELECT `+stateColumns+`, coalesce(lease, 0) FROM sites WHERE site = $1 AND (lease IS NULL OR ready_at <= $2) {lock}`, name, c.Now)
		if won {
			claim.AwaitedUntil = time.Time{}
			takeLease(c, &claim, true)
		}
		return nil
	})
	return claim, won && err == nil, err
}

// AwaitSite keeps a site's next turn for a proxy, unless another has waited longer. Its present holder
// leaves after one more step. If the built-in crawler had the latest lease, it does not get the next.
func (s *Store) AwaitSite(ctx context.Context, name site.Site, since, until time.Time) error {
	return s.db.Write(ctx, "waiting for a site", db.CrawlStep, func(c *db.Conn) error {
		c.Exec(`UPDATE sites SET awaited_since = $2, awaited_until = $3,
				ready_at = CASE WHEN lease IS NULL AND NOT relayed AND ready_at < $3 THEN $3 ELSE ready_at END
			WHERE site = $1 AND (awaited_until IS NULL OR awaited_until <= $4 OR awaited_since >= $2)`, name, since, until, c.Now)
		return nil
	})
}

// SitesWithJobs returns some of those whose jobs wait for nothing but a lease.
func (s *Store) SitesWithJobs(ctx context.Context, limit int) ([]site.Site, error) {
	c := s.db.Read(ctx, "looking for jobs")
	names := db.Column[site.Site](c, `SELECT DISTINCT errands.site FROM errands CROSS JOIN sites WHERE sites.site = errands.site AND ready_at <= $1 LIMIT $2`, c.Now, limit)
	return names, c.Err
}
