package casebook

import (
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Recount makes the count of erasures follow cases that have come from another file.
func Recount(c *db.Conn) {
	c.Raise(db.ErasureOwed, db.Value[int64](c, `SELECT coalesce(max({greatest}(coalesce(pages_erasure, 0), coalesce(messages_erasure, 0))), 0) FROM cases`))
}

// DropStaleMessages is for cases that have come without their messages. Those of the backup stay, unless they
// have been deleted since, or their case is past the last one that the two files have in common.
func DropStaleMessages(c *db.Conn, lastShared int64) {
	c.Exec(`DELETE FROM messages WHERE case_id > $1 OR case_id IN (SELECT id FROM cases WHERE erased OR messages_erasure IS NOT NULL)`, lastShared)
}

// AlreadyDeleted returns the rules whose pages have been deleted, and that no chore will look at again.
func AlreadyDeleted(c *db.Conn) (rules []site.Rule, err error) {
	candidates, err := exclusions.WithNothingWaiting(c)
	if err != nil {
		return nil, err
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	for _, e := range exclusion.Verdict(candidates).For(terms.Bot.UseSet()) {
		isPast, err := IsPastRecall(c, e)
		if err != nil {
			return nil, err
		}
		if isPast {
			rules = append(rules, e.Rule)
		}
	}
	return rules, nil
}
