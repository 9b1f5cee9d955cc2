package keys

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Sealer has a key that all of the store's servers share. It is made on first use.
func (s *Store) Sealer(ctx context.Context) (secret.Sealer, error) {
	var key secret.Token
	r := s.db.Read(ctx, "reading the key for carried forms")
	if r.Get(db.Fields{&key}, `SELECT secret FROM sealing_key`) || r.Err != nil {
		return secret.NewSealer(key), r.Err
	}
	err := s.db.Exec(ctx, "making the key for carried forms", db.Urgent,
		`INSERT INTO sealing_key (only_row, secret) VALUES (1, $1) ON CONFLICT DO NOTHING`, secret.New()+secret.New())
	if err != nil {
		return secret.Sealer{}, err
	}
	return s.Sealer(ctx)
}
