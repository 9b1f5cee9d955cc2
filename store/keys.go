package store

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ErrKeyExists means that a first key was asked for where there is one.
var ErrKeyExists = errors.New("there is a signing key already; rotate it instead")

// SigningKeys returns the keys that are published now, oldest first.
func (s *Store) SigningKeys(ctx context.Context) ([]botauth.Key, error) {
	c := s.read(ctx, "reading signing keys")
	keys := db.List(c, func(k *botauth.Key) db.Fields { return db.Fields{&k.Seed, &k.CreatedAt, &k.SignsFrom, &k.RetiresAt} },
		`SELECT seed, created_at, signs_from, retires_at FROM signing_keys WHERE retires_at IS NULL OR retires_at > $1 ORDER BY signs_from, created_at`, c.Now)
	return keys, c.Err
}

// CreateKey makes the first signing key.
func (s *Store) CreateKey(ctx context.Context, by By) error {
	return s.addKey(ctx, by, func(c *conn) (time.Time, error) {
		if c.Exists(`SELECT 1 FROM signing_keys`) {
			return c.Now, ErrKeyExists
		}
		return c.Now, nil
	})
}

// RotateKey publishes a new key that starts to sign after the overlap, so that
// verifiers have it by then. The others stay published for as long again.
func (s *Store) RotateKey(ctx context.Context, overlap time.Duration, by By) error {
	return s.addKey(ctx, by, func(c *conn) (time.Time, error) {
		// A key that has yet to sign is replaced outright.
		c.Exec(`DELETE FROM signing_keys WHERE signs_from > $1 OR retires_at <= $1`, c.Now)
		retire := c.Now.Add(2 * overlap)
		c.Exec(`UPDATE signing_keys SET retires_at = $1 WHERE retires_at > $1 OR signs_from = (SELECT max(signs_from) FROM signing_keys)`, retire)
		if !c.Exists(`SELECT 1 FROM signing_keys`) {
			return c.Now, nil
		}
		return c.Now.Add(overlap), nil
	})
}

func (s *Store) addKey(ctx context.Context, by By, prepare func(*conn) (signsFrom time.Time, err error)) error {
	key := botauth.NewKey()
	return s.write(ctx, "adding a signing key", db.Urgent, func(c *conn) (err error) {
		if key.SignsFrom, err = prepare(c); err != nil {
			return err
		}
		c.Exec(`INSERT INTO signing_keys (seed, created_at, signs_from) VALUES ($1, $2, $3)`, key.Seed, c.Now, key.SignsFrom)
		c.audit(by, ActionCreateKey, key.ID())
		return nil
	})
}
