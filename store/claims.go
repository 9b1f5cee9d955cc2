package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// MaxPriority is the most urgent priority; 0 is the usual one.
const MaxPriority = 9

// Claim is a newly leased site.
type Claim struct {
	Lease
	SiteState
}

var readyByPriority = func() string {
	tiers := make([]string, MaxPriority+1)
	for priority := range tiers {
		tiers[priority] = fmt.Sprintf(`(SELECT min(ready_at) FROM sites WHERE priority = %d AND ready_at IS NOT NULL)`, priority)
	}
	return `SELECT ` + strings.Join(tiers, ", ")
}()

// ClaimSites leases up to limit ready sites that have work due by the horizon,
// most urgent first. next is when another may be ready, or zero. With nothing
// ready it writes nothing.
func (s *Store) ClaimSites(ctx context.Context, limit int, horizon time.Time) (claims []Claim, next time.Time, err error) {
	var ready [MaxPriority + 1]time.Time
	dest := make(fields, len(ready))
	for i := range ready {
		dest[i] = &ready[i]
	}
	r := s.read(ctx)
	r.get(dest, readyByPriority)
	for _, at := range ready {
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	if r.err != nil || next.IsZero() || next.After(r.now) {
		return nil, next, r.err
	}
	err = s.write(ctx, batched, func(c *conn) error {
		claims = nil
		for priority := MaxPriority; priority >= 0 && len(claims) < limit; priority-- {
			if !ready[priority].IsZero() && !ready[priority].After(c.now) {
				claims = append(claims, c.claim(priority, limit-len(claims), horizon)...)
			}
		}
		return nil
	})
	if err != nil {
		return nil, next, err
	}
	return claims, next, nil
}

func (c *conn) claim(priority, limit int, horizon time.Time) []Claim {
	claims := list(c, func(claim *Claim) fields { return append(claim.fields(), &claim.Site, &claim.token) },
		`SELECT `+stateColumns+`, site, coalesce(lease, 0) FROM sites
		WHERE priority = $1 AND ready_at <= $2 AND (due_at <= $3 OR lease IS NOT NULL) ORDER BY ready_at LIMIT $4 {skip_locked}`,
		priority, c.now, horizon, limit)
	for i := range claims {
		claim := &claims[i]
		if claim.token != 0 {
			// The last holder vanished and may have had a request under way until now.
			claim.LastDone = c.now
			c.logFetch(claim.Site, Fetch{At: c.now, Outcome: Interrupted})
		}
		claim.token = rand.Int64() | 1
		c.exec(`UPDATE sites SET lease = $2, ready_at = $3, last_done = $4 WHERE site = $1`, claim.Site, claim.token, c.now.Add(LeaseTime), claim.LastDone)
	}
	return claims
}

// Unfinished reports whether any work due by the horizon is under way or waits
// for nothing but its site's pace.
func (s *Store) Unfinished(ctx context.Context, horizon time.Time) (bool, error) {
	c := s.read(ctx)
	unfinished := c.exists(`SELECT 1 FROM sites WHERE ready_at IS NOT NULL
		AND (lease IS NOT NULL OR due_at <= $1 AND (waiting IN ('', 'pace') OR ready_at <= $2))`, horizon, c.now)
	return unfinished, c.err
}
