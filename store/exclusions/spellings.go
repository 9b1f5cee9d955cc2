package exclusions

import (
	"database/sql"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

func plainPathOf(rule site.Rule) sql.NullString {
	plain := rule.Plain().Path
	return sql.NullString{String: plain, Valid: plain != rule.Path}
}

// SpellingsOf returns a rule, and those in force that differ from it only in tracking parameters.
func SpellingsOf(c *db.Conn, rule site.Rule) ([]site.Rule, error) {
	others := db.List(c, db.RuleFields, `SELECT DISTINCT scope, site, path FROM exclusions WHERE site = $1 AND plain_path = $2 AND scope = $3`,
		rule.Site, rule.Path, rule.Scope)
	return append(others, rule), c.Err
}

func hasOlderSpelling(c *db.Conn, rule site.Rule, source exclusion.Source) bool {
	return rule.Path != "" &&
		c.Exists(`SELECT 1 FROM exclusions WHERE site = $1 AND plain_path = $2 AND scope = $3 AND source = $4 AND uses = 0`,
			rule.Site, rule.Path, rule.Scope, source)
}

// WithTracking returns the exclusions that were stored with what counts as a tracking parameter today.
func WithTracking(c *db.Conn) ([]exclusion.Exclusion, error) {
	queried, err := Where(c, `path LIKE '%?%' OR path LIKE '%;%'`)
	return slices.DeleteFunc(queried, func(e exclusion.Exclusion) bool { return !plainPathOf(e.Rule).Valid }), err
}

// SavePlainPath lets an exclusion be found without its tracking parameters.
func SavePlainPath(c *db.Conn, e exclusion.Exclusion) {
	c.Exec(`UPDATE exclusions SET plain_path = $6 WHERE `+ByKey, Key(e, plainPathOf(e.Rule))...)
}
