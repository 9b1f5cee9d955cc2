package keys

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
)

// Sealer has a key that all of the store's servers share. It is made on first use.
func (s *Store) Sealer(ctx context.Context) (secret.Sealer, error) {
	key, err := s.readOrMake(ctx, sealingKey)
	if err != nil {
		return secret.Sealer{}, err
	}
	return secret.NewSealer(key), nil
}
