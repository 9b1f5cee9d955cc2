package accounts

import (
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// EndAllSessions signs everyone out.
func EndAllSessions(c *db.Conn) { c.Exec(`DELETE FROM sessions`) }

// ClosedAfter names the tokens that were revoked, and the accounts that were disabled and still are,
// after an entry of the audit log.
func ClosedAfter(c *db.Conn, entry int64) (tokens, members []string, err error) {
	const subjects = `SELECT DISTINCT subject FROM audit WHERE id > $1 AND action = $2`
	tokens = db.Column[string](c, subjects, entry, audit.RevokeToken)
	members = db.Column[string](c, subjects+` AND subject NOT IN (SELECT name FROM staff WHERE NOT disabled)`, entry, audit.Disable)
	return tokens, members, c.Err
}
