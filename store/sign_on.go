package store

import (
	"context"
	"errors"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ErrNoAccess means that someone whom the provider knows has no role here, or a disabled account.
var ErrNoAccess = errors.New("this person has no access to the console")

// SignOn returns the name of the account for an identity at the single sign-on
// provider, which it makes on first use and gives the role. Without a role, the
// account's sessions end. A name that is taken never leads to that other account.
func (s *Store) SignOn(ctx context.Context, identity, wantedName string, role Role) (name string, err error) {
	key := secret.Token(identity).Hash()
	err = s.write(ctx, "signing on", db.Urgent, func(c *conn) error {
		var member Member
		known := c.Get(member.fields(), `SELECT `+memberColumns+` FROM staff WHERE identity = $1 {lock}`, key)
		name = member.Name
		switch {
		case role == "", member.Disabled:
			c.Exec(`DELETE FROM sessions WHERE name = $1`, name)
			name = ""
			return nil
		case !known:
			name = c.freeName(wantedName, key)
			c.Exec(`INSERT INTO staff (name, role, password, disabled, identity) VALUES ($1, $2, '', FALSE, $3)`, name, role, key)
		case member.Role == role:
			return nil
		}
		c.Exec(`UPDATE staff SET role = $2 WHERE name = $1`, name, role)
		c.audit(By{Actor: "single sign-on"}, ActionSetRole, name+" ("+string(role)+")")
		return nil
	})
	if err == nil && name == "" {
		return "", ErrNoAccess
	}
	return name, err
}

func (c *conn) freeName(wanted, key string) string {
	suffix := "-" + key[:8]
	for _, candidate := range []string{wanted, wanted + suffix} {
		name, err := CanonicalName(strings.ReplaceAll(candidate, " ", "."))
		if err == nil && !c.isNameTaken(name) {
			return name
		}
	}
	return "member" + suffix
}
