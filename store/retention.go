package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Prune deletes log rows older than retention, and bookkeeping that has run out.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	now := s.Now()
	cutoff := now.Add(-retention)
	// IDs grow with time, so the oldest rows of a log are found without an index on it.
	oldest := func(table string) string {
		return `DELETE FROM ` + table + ` WHERE at < $1 AND id IN (SELECT id FROM ` + table + ` ORDER BY id LIMIT 100)`
	}
	// The condition is tested again, in case the row has changed before it is locked.
	some := func(table, key, condition string) string {
		return `DELETE FROM ` + table + ` WHERE (` + key + `) IN (SELECT ` + key + ` FROM ` + table + ` WHERE ` + condition + ` LIMIT 100) AND ` + condition
	}
	for _, expired := range []struct {
		statement string
		before    time.Time
	}{
		{oldest("fetches"), cutoff},
		{oldest("removals"), cutoff},
		{oldest("announcements"), cutoff},
		{some("proxy_refusals", "id", `at < $1`), cutoff},
		{some("tallies", "kind, hour", `hour < $1`), cutoff},
		{some("workers", "name", `seen_at < $1`), now.Add(-policy.Day)},
		{some("addresses", "address", `free_at < $1`), now.Add(-time.Minute)},
		{some("sessions", "hash", `expires_at < $1`), now},
		{some("invitations", "hash", `expires_at < $1`), now},
		{some("undos", "site, path", `expires_at < $1`), now},
		{some("allowances", "site, at", `at < $1`), now.Add(-policy.Day)},
		{some("proofs", "id", `touched_at < $1 AND (expires_at IS NULL OR expires_at < $1)`), now.Add(-max(retention, ProofLife))},
		{some("signing_keys", "seed", `retires_at < $1`), now},
		// A part is large, and the first goes first so that half an upload is never read.
		{`DELETE FROM uploads WHERE (hash, part) IN (SELECT hash, part FROM uploads WHERE at < $1 ORDER BY hash, part LIMIT 1)`, now.Add(-UploadLife)},
	} {
		if err := db.Repeat(ctx, s.engine, "pruning", expired.statement, expired.before); err != nil {
			return err
		}
	}
	return nil
}
