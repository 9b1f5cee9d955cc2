package keys

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/authority"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

const insertAuthority = `INSERT INTO proxy_authority (only_row, certificate, private_key) VALUES (1, $1, $2) ON CONFLICT (only_row) `

// ProxyAuthority returns the authority of every inspecting proxy on this store, or ErrNotFound.
func (s *Store) ProxyAuthority(ctx context.Context) (authority.Root, error) {
	var root authority.Root
	err := s.db.Read(ctx, "reading the proxy's authority").MustGet(db.Fields{&root.Certificate, &root.Key}, `SELECT certificate, private_key FROM proxy_authority`)
	return root, err
}

// EnsureProxyAuthority makes one on first use.
func (s *Store) EnsureProxyAuthority(ctx context.Context, by audit.By) (authority.Root, error) {
	root, err := s.ProxyAuthority(ctx)
	if !errors.Is(err, db.ErrNotFound) {
		return root, err
	}
	return s.saveAuthority(ctx, insertAuthority+`DO NOTHING`, by)
}

// ReplaceProxyAuthority forgets the old key. Running proxies use the new one from their next tunnel on.
func (s *Store) ReplaceProxyAuthority(ctx context.Context, by audit.By) (authority.Root, error) {
	return s.saveAuthority(ctx, insertAuthority+`DO UPDATE SET certificate = $1, private_key = $2`, by)
}

func (s *Store) saveAuthority(ctx context.Context, statement string, by audit.By) (authority.Root, error) {
	root, err := authority.NewRoot(s.db.Now())
	if err != nil {
		return root, err
	}
	err = s.db.Write(ctx, "making the proxy's authority", db.Urgent, func(c *db.Conn) error {
		if c.Exec(statement, root.Certificate, root.Key) > 0 {
			logbook.Audit(c, by, audit.CreateAuthority, root.Fingerprint())
		}
		return nil
	})
	if err != nil {
		return root, err
	}
	return s.ProxyAuthority(ctx) // another process may have been first
}
