package store

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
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
	err = s.write(ctx, urgent, func(c *conn) error {
		lost = nil
		names := make([]site.Site, len(leases))
		for i, lease := range leases {
			names[i] = lease.Site
		}
		c.lockSites(names)
		for _, lease := range leases {
			if c.exec(`UPDATE sites SET ready_at = $3 WHERE site = $1 AND lease = $2`, lease.Site, lease.token, c.now.Add(LeaseTime)) == 0 {
				lost = append(lost, lease)
			}
		}
		return nil
	})
	return lost, err
}

// lockSites takes row locks in one order, so that two writers cannot deadlock.
func (c *conn) lockSites(names []site.Site) {
	if c.dialect.rowLocks {
		c.exec(`SELECT 1 FROM sites WHERE site {texts $1} ORDER BY site {lock}`, texts(names))
	}
}

// Permit returns nil if the holder of a lease, obeying the policy with this
// digest, may start a request now.
func (s *Store) Permit(ctx context.Context, lease Lease, digest Digest) error {
	var paused, held bool
	var published Digest
	c := s.read(ctx)
	err := c.mustGet(fields{&paused, &published, &held}, `SELECT paused, policy_digest,
		EXISTS (SELECT 1 FROM sites WHERE site = $1 AND lease = $2 AND ready_at > $3) FROM control`, lease.Site, lease.token, c.now.Add(leaseMargin))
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
func (c *conn) holds(lease Lease) bool {
	return value[bool](c, `SELECT TRUE FROM sites WHERE site = $1 AND lease = $2 {lock}`, lease.Site, lease.token)
}
