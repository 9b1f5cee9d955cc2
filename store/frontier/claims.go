package frontier

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// MaxPriority is the most urgent priority; 0 is the usual one.
const MaxPriority = 9

// Claim is a newly leased site.
type Claim struct {
	Lease
	SiteState
	// TakenOver says that the last holder vanished without giving the site back.
	TakenOver bool
	Priority  int
}

// PromptAnswer is the longest that a site may take, and still count as prompt.
const PromptAnswer = time.Second

// claimable is a choice of sites: a condition, and a query for when the first of each priority is ready.
type claimable struct{ condition, firstReady string }

var anySites, promptSites = claimableWhere(``), claimableWhere(` AND prompt`)

func claimableWhere(condition string) claimable {
	tiers := make([]string, MaxPriority+1)
	for priority := range tiers {
		tiers[priority] = fmt.Sprintf(`(SELECT min(ready_at) FROM sites WHERE priority = %d AND ready_at IS NOT NULL%s)`, priority, condition)
	}
	return claimable{condition: condition, firstReady: `SELECT ` + strings.Join(tiers, ", ")}
}

func claimReady(c *db.Conn, sites claimable, priority, limit int, horizon time.Time) []Claim {
	claims := db.List(c, func(claim *Claim) db.Fields { return append(claim.fields(), &claim.Site, &claim.token) },
		`SELECT `+stateColumns+`, site, coalesce(lease, 0) FROM sites
		WHERE priority = $1 AND ready_at <= $2`+sites.condition+` AND (due_at <= $3 OR lease IS NOT NULL) ORDER BY ready_at LIMIT $4 {skip_locked}`,
		priority, c.Now, horizon, limit)
	for i := range claims {
		claims[i].Priority = priority
		takeLease(c, &claims[i], false)
	}
	return claims
}

// takeLease gives a claim, which has the token of the last lease if that ran out, a token of its own.
func takeLease(c *db.Conn, claim *Claim, relayed bool) {
	claim.TakenOver = claim.token != 0
	if claim.TakenOver {
		// The last holder vanished and may have had a request under way until now.
		claim.LastDone = c.Now
		LogFetch(c, claim.Site, Fetch{At: c.Now, Outcome: Interrupted})
	}
	claim.token = rand.Int64() | 1
	c.Exec(`UPDATE sites SET lease = $2, ready_at = $3, last_done = $4, relayed = $5, awaited_until = $6 WHERE site = $1`,
		claim.Site, claim.token, c.Now.Add(LeaseTime), claim.LastDone, relayed, claim.AwaitedUntil)
}

// ClaimSites leases up to limit ready sites that have work due by the horizon,
// most urgent first. next is when another may be ready, or zero. With nothing
// ready it writes nothing.
func (s *Store) ClaimSites(ctx context.Context, limit int, horizon time.Time) (claims []Claim, next time.Time, err error) {
	return s.claimAmong(ctx, anySites, limit, horizon)
}

// ClaimPromptSites leases only sites whose last answer came quickly.
func (s *Store) ClaimPromptSites(ctx context.Context, limit int, horizon time.Time) (claims []Claim, next time.Time, err error) {
	return s.claimAmong(ctx, promptSites, limit, horizon)
}

func (s *Store) claimAmong(ctx context.Context, sites claimable, limit int, horizon time.Time) (claims []Claim, next time.Time, err error) {
	var ready [MaxPriority + 1]time.Time
	dest := make(db.Fields, len(ready))
	for i := range ready {
		dest[i] = &ready[i]
	}
	r := s.db.Read(ctx, "claiming sites")
	r.Get(dest, sites.firstReady)
	next = dates.Earliest(ready[:]...)
	if r.Err != nil || next.IsZero() || next.After(r.Now) {
		return nil, next, r.Err
	}
	err = s.db.Write(ctx, "claiming sites", db.CrawlStep, func(c *db.Conn) error {
		claims = nil
		for priority := MaxPriority; priority >= 0 && len(claims) < limit; priority-- {
			if !ready[priority].IsZero() && !ready[priority].After(c.Now) {
				claims = append(claims, claimReady(c, sites, priority, limit-len(claims), horizon)...)
			}
		}
		return nil
	})
	if err != nil {
		return nil, next, err
	}
	return claims, next, nil
}

// Unfinished reports whether any work due by the horizon is under way or waits
// for nothing but its site's pace. What a proxy relays is no such work.
func (s *Store) Unfinished(ctx context.Context, horizon time.Time) (bool, error) {
	c := s.db.Read(ctx, "looking for unfinished work")
	unfinished := c.Exists(`SELECT 1 FROM sites WHERE ready_at IS NOT NULL
		AND (lease IS NOT NULL AND (NOT relayed OR EXISTS (SELECT 1 FROM urls WHERE urls.site = sites.site AND urls.due_at <= $1))
			OR due_at <= $1 AND (waiting IN ('', 'pace') OR ready_at <= $2))`, horizon, c.Now)
	return unfinished, c.Err
}
