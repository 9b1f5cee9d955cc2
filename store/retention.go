package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
)

// Prune deletes log rows older than retention, and bookkeeping that has run out.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	cutoff := s.Now().Add(-retention)
	// IDs grow with time, so the oldest rows are found without an index on it.
	for _, table := range []string{"fetches", "removals", "announcements"} {
		for deleted := 1; deleted > 0; {
			var err error
			deleted, err = s.exec(ctx, background, `DELETE FROM `+table+` WHERE at < $1 AND id IN (SELECT id FROM `+table+` ORDER BY id LIMIT 500)`, cutoff)
			if err != nil {
				return err
			}
		}
	}
	return s.write(ctx, background, func(c *conn) error {
		c.exec(`DELETE FROM tallies WHERE hour < $1`, cutoff)
		c.exec(`DELETE FROM workers WHERE seen_at < $1`, c.now.Add(-policy.Day))
		c.exec(`DELETE FROM addresses WHERE free_at < $1`, c.now.Add(-time.Minute))
		c.exec(`DELETE FROM sessions WHERE expires_at < $1`, c.now)
		c.exec(`DELETE FROM invitations WHERE expires_at < $1`, c.now)
		c.exec(`DELETE FROM uploads WHERE hash IN (SELECT hash FROM uploads WHERE part = 0 AND at < $1)`, c.now.Add(-UploadLife))
		c.exec(`DELETE FROM undos WHERE expires_at < $1`, c.now)
		c.exec(`DELETE FROM allowances WHERE at < $1`, c.now.Add(-policy.Day))
		c.exec(`DELETE FROM proofs WHERE touched_at < $1 AND (expires_at IS NULL OR expires_at < $1)`, c.now.Add(-max(retention, ProofLife)))
		c.exec(`DELETE FROM signing_keys WHERE retires_at < $1`, c.now)
		return nil
	})
}
