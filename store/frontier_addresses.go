package store

import (
	"context"
	"net/netip"
	"time"

	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const pollWhileHeld = 50 * time.Millisecond

// TakeAddress reserves an IP address for one request that will start within
// hold. If it is not free, the result is when to ask again.
func (f *frontier) TakeAddress(ctx context.Context, lease Lease, address netip.Addr, hold time.Duration) (retryAt time.Time, err error) {
	const op = "taking an address"
	var freeAt time.Time
	var held bool
	r := f.read(ctx, op)
	busy := r.Get(db.Fields{&freeAt, &held}, `SELECT free_at, lease IS NOT NULL FROM addresses WHERE address = $1 AND free_at > $2`, address.String(), r.Now)
	if busy && held {
		return r.Now.Add(pollWhileHeld), nil
	}
	if busy {
		return freeAt, nil
	}
	taken := false
	err = f.write(ctx, op, db.CrawlStep, func(c frontierConn) error {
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
func (f *frontier) ReturnAddress(ctx context.Context, lease Lease, address netip.Addr, freeAt time.Time) error {
	return f.write(ctx, "returning an address", db.CrawlStep, func(c frontierConn) error {
		c.Exec(`UPDATE addresses SET free_at = $3, lease = NULL WHERE address = $1 AND lease = $2`, address.String(), lease.token, freeAt)
		return nil
	})
}
