package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// StartSession signs a member in for a time.
func (s *Store) StartSession(ctx context.Context, name string, life time.Duration) (secret.Token, error) {
	token := secret.New()
	return token, s.write(ctx, "starting a session", db.Urgent, func(c *conn) error {
		c.Exec(`INSERT INTO sessions (hash, name, expires_at) VALUES ($1, $2, $3)`, token.Hash(), name, c.Now.Add(life))
		c.audit(By{Actor: name}, ActionSignIn, name)
		return nil
	})
}

// SessionMember returns who is signed in, or ErrNotFound.
func (s *Store) SessionMember(ctx context.Context, token secret.Token) (Member, error) {
	var member Member
	c := s.read(ctx, "reading a session")
	err := c.MustGet(member.fields(), `SELECT `+memberColumns+` FROM sessions JOIN staff USING (name) WHERE hash = $1 AND expires_at > $2 AND NOT disabled`, token.Hash(), c.Now)
	return member, err
}

// EndSession signs out.
func (s *Store) EndSession(ctx context.Context, token secret.Token) error {
	_, err := s.exec(ctx, "ending a session", db.Urgent, `DELETE FROM sessions WHERE hash = $1`, token.Hash())
	return err
}
