package store

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Role is what a member of staff may do.
type Role string

// The roles.
const (
	Reviewer Role = "reviewer"
	Admin    Role = "admin"
)

// Roles lists every role.
var Roles = []Role{Reviewer, Admin}

// InvitationLife is how long a set-up link works.
const InvitationLife = 72 * time.Hour

// The errors about names of staff and tokens.
var (
	ErrBadName   = errors.New("a name has 1 to 64 letters, digits or . _ - @")
	ErrNameTaken = errors.New("that name is taken")
)

var nameSyntax = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@-]{0,63}$`)

// CanonicalName gives an account's or a token's name its one spelling.
func CanonicalName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !nameSyntax.MatchString(name) {
		return "", ErrBadName
	}
	return name, nil
}

// Member is a staff account.
type Member struct {
	Name     string
	Role     Role
	Disabled bool
	Password secret.PasswordHash // empty while an invitation is outstanding
}

const memberColumns = `name, role, disabled, password`

// May reports whether the member may do what needs a role.
func (m *Member) May(needed Role) bool { return m.Role == Admin || m.Role == needed }

func (m *Member) fields() db.Fields { return db.Fields{&m.Name, &m.Role, &m.Disabled, &m.Password} }

// Members lists the accounts and the people who are invited.
func (s *Store) Members(ctx context.Context) ([]Member, error) {
	c := s.read(ctx, "listing staff")
	members := db.List(c, (*Member).fields, `SELECT `+memberColumns+` FROM staff ORDER BY disabled, name`)
	members = append(members, db.List(c, (*Member).fields, `SELECT name, role, FALSE, '' FROM invitations
		WHERE name <> '' AND expires_at > $1 AND NOT EXISTS (SELECT 1 FROM staff WHERE staff.name = invitations.name) ORDER BY name`, c.Now)...)
	return members, c.Err
}

// Member returns an account, or ErrNotFound.
func (s *Store) Member(ctx context.Context, name string) (Member, error) {
	var member Member
	err := s.read(ctx, "reading an account").MustGet(member.fields(), `SELECT `+memberColumns+` FROM staff WHERE name = $1`, name)
	return member, err
}

const anAdmin = `SELECT 1 FROM staff WHERE role = 'admin' AND NOT disabled`

// InviteFirstAdmin returns a set-up link's token, or "" if there is an administrator.
func (s *Store) InviteFirstAdmin(ctx context.Context) (token secret.Token, err error) {
	err = s.write(ctx, "inviting the first administrator", db.Urgent, func(c *conn) error {
		if token = ""; !c.Exists(anAdmin) {
			token = c.invite("", Admin)
		}
		return nil
	})
	return token, err
}

// Invite makes a link that creates an account, or sets a new password for an
// existing one and enables it. An empty role keeps the account's, or is Reviewer.
func (s *Store) Invite(ctx context.Context, typedName string, role Role, by By) (token secret.Token, err error) {
	name, err := CanonicalName(typedName)
	if err != nil {
		return "", err
	}
	err = s.write(ctx, "inviting staff", db.Urgent, func(c *conn) error {
		if role == "" {
			role = db.Value[Role](c, `SELECT coalesce((SELECT role FROM staff WHERE name = $1), $2)`, name, Reviewer)
		}
		c.Exec(`DELETE FROM invitations WHERE name = $1`, name)
		token = c.invite(name, role)
		c.audit(by, ActionInvite, name+" ("+string(role)+")")
		return nil
	})
	return token, err
}

func (c *conn) invite(name string, role Role) secret.Token {
	token := secret.New()
	c.Exec(`INSERT INTO invitations (hash, name, role, expires_at) VALUES ($1, $2, $3, $4)`, token.Hash(), name, role, c.Now.Add(InvitationLife))
	return token
}

const liveInvitation = `hash = $1 AND expires_at > $2 AND (name <> '' OR NOT EXISTS (` + anAdmin + `))`

// Invitation returns the name that a link is for, empty if it may be chosen.
func (s *Store) Invitation(ctx context.Context, token secret.Token) (name string, err error) {
	c := s.read(ctx, "reading an invitation")
	err = c.MustGet(db.Fields{&name}, `SELECT name FROM invitations WHERE `+liveInvitation, token.Hash(), c.Now)
	return name, err
}

// AcceptInvitation uses a link up and ends the account's sessions. It returns the account's name.
func (s *Store) AcceptInvitation(ctx context.Context, token secret.Token, chosenName string, password secret.PasswordHash) (name string, err error) {
	err = s.write(ctx, "accepting an invitation", db.Urgent, func(c *conn) (err error) {
		var role Role
		if err := c.MustGet(db.Fields{&name, &role}, `DELETE FROM invitations WHERE `+liveInvitation+` RETURNING name, role`, token.Hash(), c.Now); err != nil {
			return err
		}
		if name == "" {
			if name, err = CanonicalName(chosenName); err != nil {
				return err
			}
			c.Exec(`DELETE FROM invitations WHERE name = ''`)
		}
		c.Exec(`INSERT INTO staff (name, role, password, disabled) VALUES ($1, $2, $3, FALSE)
			ON CONFLICT (name) DO UPDATE SET role = $2, password = $3, disabled = FALSE`, name, role, password)
		c.Exec(`DELETE FROM sessions WHERE name = $1`, name)
		c.audit(By{Actor: name}, ActionSetPassword, name)
		return nil
	})
	return name, err
}

// DisableMember ends an account's sessions and invitations at once.
func (s *Store) DisableMember(ctx context.Context, name string, by By) error {
	return s.write(ctx, "disabling an account", db.Urgent, func(c *conn) error {
		if c.Exec(`UPDATE staff SET disabled = TRUE WHERE name = $1`, name)+c.Exec(`DELETE FROM invitations WHERE name = $1 AND name <> ''`, name) == 0 {
			return ErrNotFound
		}
		c.Exec(`DELETE FROM sessions WHERE name = $1`, name)
		c.audit(by, ActionDisable, name)
		return nil
	})
}

// SetRole takes effect in the account's sessions at once.
func (s *Store) SetRole(ctx context.Context, name string, role Role, by By) error {
	return s.write(ctx, "setting a role", db.Urgent, func(c *conn) error {
		if c.Exec(`UPDATE staff SET role = $2 WHERE name = $1`, name, role)+c.Exec(`UPDATE invitations SET role = $2 WHERE name = $1 AND name <> ''`, name, role) == 0 {
			return ErrNotFound
		}
		c.audit(by, ActionSetRole, name+" ("+string(role)+")")
		return nil
	})
}
