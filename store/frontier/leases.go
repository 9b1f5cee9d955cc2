package frontier

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// LeaseTime is how long a site stays with a worker that has stopped renewing.
const LeaseTime = 10 * time.Second

// leaseMargin is the least that must be left of a lease to start a request.
const leaseMargin = 3 * time.Second

// The reasons for which Permit refuses.
var (
	ErrLeaseLost  = errors.New("the lease on the site is gone")
	ErrPaused     = errors.New("crawling is paused")
	ErrSuperseded = errors.New("another policy has been published")
)

// Lease is one worker's sole right to a site.
type Lease struct {
	Site  site.Site
	token int64
}

// Renew extends the leases and returns those that are gone.
func (s *Store) Renew(ctx context.Context, leases []Lease) (lost []Lease, err error) {
	err = s.db.Write(ctx, "renewing leases", db.Urgent, func(c *db.Conn) error {
		lost = nil
		names := make([]site.Site, len(leases))
		for i, lease := range leases {
			names[i] = lease.Site
		}
		LockSites(c, names...)
		for _, lease := range leases {
			if c.Exec(`UPDATE sites SET ready_at = $3 WHERE site = $1 AND lease = $2`, lease.Site, lease.token, c.Now.Add(LeaseTime)) == 0 {
				lost = append(lost, lease)
			}
		}
		return nil
	})
	return lost, err
}

// Permit returns nil if the holder of a lease, obeying the policy with this
// digest, may start a request now.
func (s *Store) Permit(ctx context.Context, lease Lease, digest policies.Digest) error {
	var paused, held bool
	var published policies.Digest
	c := s.db.Read(ctx, "checking a lease")
	err := c.MustGet(db.Fields{&paused, &published, &held}, `SELECT paused, policy_digest,
		EXISTS (SELECT 1 FROM sites WHERE site = $1 AND lease = $2 AND ready_at > $3) FROM control`, lease.Site, lease.token, c.Now.Add(leaseMargin))
	switch {
	case err != nil:
		return err
	case paused:
		return ErrPaused
	case published != digest:
		return ErrSuperseded
	case !held:
		return ErrLeaseLost
	}
	return nil
}

// holds checks the token and keeps the site's row locked until the commit.
func holds(c *db.Conn, lease Lease) bool {
	return db.Value[bool](c, `SELECT TRUE FROM sites WHERE site = $1 AND lease = $2 {lock}`, lease.Site, lease.token)
}

const pollWhileHeld = 50 * time.Millisecond

// TakeAddress reserves an IP address for one request that will start within
// hold. If it is not free, the result is when to ask again.
func (s *Store) TakeAddress(ctx context.Context, lease Lease, address netip.Addr, hold time.Duration) (retryAt time.Time, err error) {
	const op = "taking an address"
	var freeAt time.Time
	var held bool
	r := s.db.Read(ctx, op)
	busy := r.Get(db.Fields{&freeAt, &held}, `SELECT free_at, lease IS NOT NULL FROM addresses WHERE address = $1 AND free_at > $2`, address.String(), r.Now)
	if busy && held {
		return r.Now.Add(pollWhileHeld), nil
	}
	if busy {
		return freeAt, nil
	}
	taken := false
	err = s.db.Write(ctx, op, db.CrawlStep, func(c *db.Conn) error {
		taken = c.Exec(`INSERT INTO addresses (address, free_at, lease) VALUES ($1, $2, $3)
			ON CONFLICT (address) DO UPDATE SET free_at = excluded.free_at, lease = excluded.lease WHERE addresses.free_at <= $4`,
			address.String(), r.Now.Add(hold), lease.token, r.Now) > 0
		return nil
	})
	if !taken {
		return r.Now.Add(pollWhileHeld), err
	}
	return time.Time{}, err
}

// ReturnAddress ends a reservation; the address is free again at freeAt.
func (s *Store) ReturnAddress(ctx context.Context, lease Lease, address netip.Addr, freeAt time.Time) error {
	return s.db.Write(ctx, "returning an address", db.CrawlStep, func(c *db.Conn) error {
		c.Exec(`UPDATE addresses SET free_at = $3, lease = NULL WHERE address = $1 AND lease = $2`, address.String(), lease.token, freeAt)
		return nil
	})
}
