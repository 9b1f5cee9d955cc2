package casebook

import (
	"time"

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

// DeletionsToRepeat returns those that have been carried out, and that no chore will look at again.
func DeletionsToRepeat(c *db.Conn) (deletions []RepeatedDeletion, err error) {
	candidates, err := exclusions.WithNothingWaiting(c)
	if err != nil {
		return nil, err
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	// One walk of a site serves all its exclusions. Only where a hold may spare a page must it be known whose that is.
	unheld := RepeatedDeletion{at: c.Now}
	for _, e := range exclusion.Verdict(candidates).For(terms.Bot.UseSet()) {
		isPast, err := IsPastRecall(c, e)
		if err != nil {
			return nil, err
		}
		if !isPast {
			continue
		}
		held, err := exclusions.HeldAmong(c, []site.Rule{e.Site.Rule(), e.Rule}, exclusions.AnyHolder)
		if err != nil {
			return nil, err
		}
		if len(held.Rules) == 0 {
			unheld.exclusions = append(unheld.exclusions, e)
			continue
		}
		deletions = append(deletions, RepeatedDeletion{exclusions: []exclusion.Exclusion{e}, at: c.Now})
	}
	return append(deletions, unheld), nil
}

// RepeatedDeletion is for a backup's copies of deleted pages. It adds to no case's or exclusion's count, which has them already.
type RepeatedDeletion struct {
	exclusions []exclusion.Exclusion
	at         time.Time
}

// Covers returns the exclusions' rules.
func (d RepeatedDeletion) Covers() (rules []site.Rule, caseID int64) {
	return exclusion.RulesOf(d.exclusions), 0
}

// DueSince never changes, since nothing else uses the store meanwhile.
func (d RepeatedDeletion) DueSince(*db.Conn) (time.Time, error) { return d.at, nil }

// NoteDeleted has nothing to note.
func (RepeatedDeletion) NoteDeleted(*db.Conn) {}

// NoteSpared is for a hold that came after the first deletion. The page goes when any hold ends.
func (d RepeatedDeletion) NoteSpared(c *db.Conn) {
	for _, e := range d.exclusions {
		if e.Source == exclusion.FromCase {
			c.Exec(`UPDATE cases SET spared = TRUE WHERE id {ids $1}`, excluding(c, e.Rule))
		} else {
			exclusions.NoteSpared(c, e)
		}
	}
}

// Finish leaves the erasing to the restore.
func (RepeatedDeletion) Finish(*db.Conn) error { return nil }
