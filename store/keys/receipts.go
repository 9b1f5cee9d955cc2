package keys

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// byFirstUse stands in the audit log for whoever first needed a receipt key.
var byFirstUse = audit.By{Actor: "doorstep", Reason: "first use"}

// ReceiptKeys returns every key that has signed statements, the current one first. It makes one on first use.
func (s *Store) ReceiptKeys(ctx context.Context) ([]statement.Key, error) {
	c := s.db.Read(ctx, "reading the receipt keys")
	keys := db.List(c, func(k *statement.Key) db.Fields { return db.Fields{&k.Verifier, &k.Signer, &k.CreatedAt, &k.RetiredAt} },
		`SELECT verifier, signer, created_at, retired_at FROM receipt_keys ORDER BY number DESC`)
	if len(keys) > 0 || c.Err != nil {
		return keys, c.Err
	}
	err := s.db.Write(ctx, "making the first receipt key", db.Urgent, func(c *db.Conn) error {
		return addReceiptKey(c, 1, byFirstUse)
	})
	if err != nil {
		return nil, err
	}
	return s.ReceiptKeys(ctx) // another process may have been first
}

// RotateReceiptKey retires the current key, which can then sign no more, and makes another.
func (s *Store) RotateReceiptKey(ctx context.Context, by audit.By) error {
	return s.db.Write(ctx, "changing the receipt key", db.Urgent, func(c *db.Conn) error {
		c.Exec(`SELECT 1 FROM control {lock}`) // rotations take turns
		c.Exec(`UPDATE receipt_keys SET signer = '', retired_at = $1 WHERE retired_at IS NULL`, c.Now)
		return addReceiptKey(c, db.Value[int](c, `SELECT count(*) + 1 FROM receipt_keys`), by)
	})
}

func addReceiptKey(c *db.Conn, number int, by audit.By) error {
	terms, err := policies.Terms(c)
	if err != nil {
		return err
	}
	key, err := statement.NewKey(terms.Server.PublicURL)
	if err != nil {
		return err
	}
	added := c.Exec(`INSERT INTO receipt_keys (number, verifier, signer, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		number, string(key.Verifier), key.Signer, c.Now)
	if added > 0 {
		logbook.Audit(c, by, audit.CreateReceiptKey, string(key.Verifier))
	}
	return nil
}

// Sign signs a statement with the current key.
func (s *Store) Sign(ctx context.Context, text *statement.Text) ([]byte, error) {
	keys, err := s.ReceiptKeys(ctx)
	if err != nil {
		return nil, err
	}
	return keys[0].Sign(text)
}
