package store

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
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

// Digest identifies a policy by its content.
type Digest string

// Lease is one worker's sole right to a site.
type Lease struct {
	Site  site.Site
	token int64
}

// Renew extends the leases and returns those that are gone.
func (f *frontier) Renew(ctx context.Context, leases []Lease) (lost []Lease, err error) {
	err = f.write(ctx, "renewing leases", db.Urgent, func(c frontierConn) error {
		lost = nil
		names := make([]site.Site, len(leases))
		for i, lease := range leases {
			names[i] = lease.Site
		}
		c.lockSites(names...)
		for _, lease := range leases {
			if c.Exec(`UPDATE sites SET ready_at = $3 WHERE site = $1 AND lease = $2`, lease.Site, lease.token, c.Now.Add(LeaseTime)) == 0 {
				lost = append(lost, lease)
			}
		}
		return nil
	})
	return lost, err
}

// lockSites takes row locks in one order, so that two writers cannot deadlock.
func (c frontierConn) lockSites(names ...site.Site) {
	if c.Dialect.RowLocks {
		c.Exec(`SELECT 1 FROM sites WHERE site {texts $1} ORDER BY site {lock}`, db.Texts(names))
	}
}

// Permit returns nil if the holder of a lease, obeying the policy with this
// digest, may start a request now.
func (f *frontier) Permit(ctx context.Context, lease Lease, digest Digest) error {
	var paused, held bool
	var published Digest
	c := f.read(ctx, "checking a lease")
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
func (c frontierConn) holds(lease Lease) bool {
	return db.Value[bool](c, `SELECT TRUE FROM sites WHERE site = $1 AND lease = $2 {lock}`, lease.Site, lease.token)
}
