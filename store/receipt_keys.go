package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// byFirstUse stands in the audit log for whoever first needed a receipt key.
var byFirstUse = By{Actor: "doorstep", Reason: "first use"}

// ReceiptKeys returns every key that has signed statements, the current one first. It makes one on first use.
func (s *Store) ReceiptKeys(ctx context.Context) ([]statement.Key, error) {
	c := s.read(ctx, "reading the receipt keys")
	keys := c.receiptKeys()
	if len(keys) > 0 || c.Err != nil {
		return keys, c.Err
	}
	err := s.write(ctx, "making the first receipt key", db.Urgent, func(c *conn) error {
		c.addReceiptKey(1, byFirstUse)
		keys = c.receiptKeys() // another process may have been first
		return nil
	})
	return keys, err
}

// RotateReceiptKey retires the current key, which can then sign no more, and makes another.
func (s *Store) RotateReceiptKey(ctx context.Context, by By) error {
	return s.write(ctx, "changing the receipt key", db.Urgent, func(c *conn) error {
		c.bump(changeCounter, 0) // rotations take turns
		c.Exec(`UPDATE receipt_keys SET signer = '', retired_at = $1 WHERE retired_at IS NULL`, c.Now)
		c.addReceiptKey(len(c.receiptKeys())+1, by)
		return nil
	})
}

func (c *conn) receiptKeys() []statement.Key {
	return db.List(c, func(k *statement.Key) db.Fields { return db.Fields{&k.Verifier, &k.Signer, &k.CreatedAt, &k.RetiredAt} },
		`SELECT verifier, signer, created_at, retired_at FROM receipt_keys ORDER BY number DESC`)
}

func (c *conn) addReceiptKey(number int, by By) {
	key, err := statement.NewKey(c.terms().Server.PublicURL)
	if err != nil {
		c.Fail(err)
		return
	}
	added := c.Exec(`INSERT INTO receipt_keys (number, verifier, signer, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		number, string(key.Verifier), key.Signer, c.Now)
	if added > 0 {
		c.audit(by, ActionCreateReceiptKey, string(key.Verifier))
	}
}

// Sign signs a statement with the current key.
func (s *Store) Sign(ctx context.Context, text *statement.Text) ([]byte, error) {
	keys, err := s.ReceiptKeys(ctx)
	if err != nil {
		return nil, err
	}
	return keys[0].Sign(text)
}
