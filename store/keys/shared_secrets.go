package keys

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// sharedSecret is the only row of its table.
type sharedSecret struct {
	name         db.Operation
	read, insert string
}

var (
	webhookKey = sharedSecret{
		name:   "the webhook's secret",
		read:   `SELECT secret FROM webhook_key`,
		insert: `INSERT INTO webhook_key (only_row, secret) VALUES (1, $1) ON CONFLICT DO NOTHING`,
	}
	sealingKey = sharedSecret{
		name:   "the key for carried forms",
		read:   `SELECT secret FROM sealing_key`,
		insert: `INSERT INTO sealing_key (only_row, secret) VALUES (1, $1) ON CONFLICT DO NOTHING`,
	}
)

// readOrMake reads again after making a secret, since another process may have come first.
func (s *Store) readOrMake(ctx context.Context, shared sharedSecret) (secret.Token, error) {
	var key secret.Token
	r := s.db.Read(ctx, "reading "+shared.name)
	if r.Get(db.Fields{&key}, shared.read) || r.Err != nil {
		return key, r.Err
	}
	err := s.db.Exec(ctx, "making "+shared.name, db.Urgent, shared.insert, secret.New()+secret.New())
	if err != nil {
		return "", err
	}
	return s.readOrMake(ctx, shared)
}
