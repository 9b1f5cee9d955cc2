package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Lift removes a rule as far as it comes from the given sources, and returns
// the sources that keep it in force.
func (s *Store) Lift(ctx context.Context, rule site.Rule, sources []Source, by By) (lifted int, remaining []Source, err error) {
	err = s.write(ctx, "lifting an exclusion", db.Urgent, func(c *conn) error {
		lifted, remaining = 0, nil
		for _, spelling := range c.spellingsOf(rule) {
			count := c.lift([]site.Rule{spelling}, sources)
			if count > 0 {
				c.auditRule(by, ActionLift, spelling)
			}
			if slices.Contains(sources, FromCase) {
				c.liftFromCases(spelling, by)
			}
			lifted += count
			remaining = append(remaining, c.sourcesOf([]site.Rule{spelling})[spelling]...)
		}
		return nil
	})
	return lifted, remaining, err
}

func (c *conn) lift(rules []site.Rule, sources []Source) int {
	last := c.bump(changeCounter, 0)
	inForce := c.sourcesOf(rules)
	var changes []db.Fields
	for _, rule := range rules {
		left := len(inForce[rule])
		for _, source := range inForce[rule] {
			if slices.Contains(sources, source) {
				left--
				c.Exec(`DELETE FROM exclusions WHERE `+oneExclusion, rule.Site, rule.Path, rule.Scope, source)
				if source == FromForm {
					c.endUndo(rule)
				}
				last++
				changes = append(changes, changeRow(last, c.Now, OpRemove, Exclusion{Rule: rule, Source: source}, left == 0))
			}
		}
		delete(inForce, rule) // in case it is named twice
	}
	c.appendChanges(changes)
	return len(changes)
}

// liftFromCases tells the takedowns of a rule that it has gone. One that has no other is then lifted.
func (c *conn) liftFromCases(rule site.Rule, by By) {
	ids := db.Column[int64](c, `UPDATE case_targets SET lifted_at = $4 WHERE `+oneTarget+` AND `+inForce+` RETURNING case_id`,
		rule.Site, rule.Path, rule.Scope, c.Now)
	for _, id := range ids {
		c.revise(id)
		if !c.Exists(`SELECT 1 FROM case_targets WHERE case_id = $1 AND `+inForce, id) {
			c.markLifted(id, by)
		}
	}
}

func (c *conn) markLifted(id int64, by By) {
	c.cancelDeletion(id)
	if c.Exec(`UPDATE cases SET state = $2, undo_until = NULL WHERE id = $1 AND state = $3`, id, CaseLifted, CaseApproved) > 0 {
		c.auditCase(by, ActionLiftCase, id)
		c.announce(id, CaseDecided, string(CaseLifted))
	}
}

// TakedownsOf returns the cases that exclude a rule now, which lifting it would all change.
func (s *Store) TakedownsOf(ctx context.Context, rule site.Rule) (cases []Case, err error) {
	c := s.readInBulk(ctx, "listing an exclusion's takedowns")
	for _, spelling := range c.spellingsOf(rule) {
		cases = append(cases, db.List(c, (*Case).fields, `SELECT `+caseColumns+` FROM cases
			WHERE id IN (SELECT case_id FROM case_targets WHERE `+oneTarget+` AND `+inForce+`) ORDER BY id`, spelling.Site, spelling.Path, spelling.Scope)...)
	}
	return cases, c.Err
}
