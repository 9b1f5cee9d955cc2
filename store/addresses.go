package store

import (
	"context"
	"net/netip"
	"time"
)

// TakeAddress reserves an IP address for one request that will start within
// hold. If it is not free, the result is when to ask again.
func (s *Store) TakeAddress(ctx context.Context, lease Lease, address netip.Addr, hold time.Duration) (retryAt time.Time, err error) {
	const pollWhileHeld = 50 * time.Millisecond
	var held bool
	r := s.read(ctx)
	if r.get(fields{&retryAt, &held}, `SELECT free_at, lease IS NOT NULL FROM addresses WHERE address = $1 AND free_at > $2`, address.String(), r.now) {
		if held {
			retryAt = r.now.Add(pollWhileHeld)
		}
		return retryAt, nil
	}
	taken, err := s.exec(ctx, batched, `INSERT INTO addresses (address, free_at, lease) VALUES ($1, $2, $3)
		ON CONFLICT (address) DO UPDATE SET free_at = excluded.free_at, lease = excluded.lease WHERE addresses.free_at <= $4`,
		address.String(), r.now.Add(hold), lease.token, r.now)
	if taken == 0 {
		retryAt = r.now.Add(pollWhileHeld)
	}
	return retryAt, err
}

// ReturnAddress ends a reservation; the address is free again at freeAt.
func (s *Store) ReturnAddress(ctx context.Context, lease Lease, address netip.Addr, freeAt time.Time) error {
	_, err := s.exec(ctx, batched, `UPDATE addresses SET free_at = $3, lease = NULL WHERE address = $1 AND lease = $2`, address.String(), lease.token, freeAt)
	return err
}
