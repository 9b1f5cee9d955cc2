package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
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

// CodeTime is how long a right password waits for its one-time code.
const CodeTime = 10 * time.Minute

// AwaitCode returns a ticket that shows that a member's password was right. It opens nothing.
func (s *Store) AwaitCode(ctx context.Context, name string) (secret.Token, error) {
	ticket := secret.New()
	_, err := s.exec(ctx, "waiting for a code", db.Urgent, `INSERT INTO sessions (hash, name, expires_at, awaits_code) VALUES ($1, $2, $3, TRUE)`,
		ticket.Hash(), name, s.Now().Add(CodeTime))
	return ticket, err
}

// TicketMember returns whose code a ticket waits for, or ErrNotFound.
func (s *Store) TicketMember(ctx context.Context, ticket secret.Token) (Member, error) {
	return s.memberWith(ctx, ticket, true)
}

// SessionMember returns who is signed in, or ErrNotFound.
func (s *Store) SessionMember(ctx context.Context, token secret.Token) (Member, error) {
	return s.memberWith(ctx, token, false)
}

func (s *Store) memberWith(ctx context.Context, token secret.Token, awaitsCode bool) (Member, error) {
	var member Member
	c := s.read(ctx, "reading a session")
	err := c.MustGet(member.fields(), `SELECT `+memberColumns+` FROM sessions JOIN staff USING (name)
		WHERE hash = $1 AND expires_at > $2 AND awaits_code = $3 AND NOT disabled`, token.Hash(), c.Now, awaitsCode)
	return member, err
}

// EndSession signs out.
func (s *Store) EndSession(ctx context.Context, token secret.Token) error {
	_, err := s.exec(ctx, "ending a session", db.Urgent, `DELETE FROM sessions WHERE hash = $1`, token.Hash())
	return err
}
