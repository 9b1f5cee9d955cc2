package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Lift is LiftUses for every use.
func (s *Store) Lift(ctx context.Context, rule site.Rule, sources []Source, by By) (lifted int, remaining []Source, err error) {
	return s.LiftUses(ctx, rule, usage.Everything, sources, by)
}

// LiftUses stops a rule refusing some uses, as far as it comes from the given sources, and
// returns the sources that still refuse one of them. A takedown is lifted whole or not at all.
func (s *Store) LiftUses(ctx context.Context, rule site.Rule, uses usage.Set, sources []Source, by By) (lifted int, remaining []Source, err error) {
	if uses != usage.Everything {
		sources = slices.DeleteFunc(slices.Clone(sources), func(source Source) bool { return source == FromCase })
	}
	return s.liftOnRecord(ctx, rule, uses, sources, by, isFrom(sources))
}

// LiftExactly is LiftUses for the exclusions that refuse just those uses, as one line of a list does. Others from their sources stay whole.
func (s *Store) LiftExactly(ctx context.Context, rule site.Rule, uses usage.Set, sources []Source, by By) (lifted int, remaining []Source, err error) {
	return s.liftOnRecord(ctx, rule, uses, sources, by, func(e Exclusion) bool { return e.Uses == uses && slices.Contains(sources, e.Source) })
}

func (s *Store) liftOnRecord(ctx context.Context, rule site.Rule, uses usage.Set, sources []Source, by By, isChosen func(Exclusion) bool) (lifted int, remaining []Source, err error) {
	err = s.write(ctx, "lifting an exclusion", db.Urgent, func(c *conn) error {
		lifted, remaining = 0, nil
		for _, spelling := range c.spellingsOf(rule) {
			rules := []site.Rule{spelling}
			count := c.liftWhere(rules, uses, isChosen)
			if count > 0 {
				c.auditUses(by, ActionLift, spelling, uses)
			}
			if slices.Contains(sources, FromCase) && uses == usage.Everything {
				c.liftFromCases(spelling, by)
			}
			lifted += count
			for _, e := range c.exclusionsAt(rules)[spelling].For(uses) {
				remaining = append(remaining, e.Source)
			}
		}
		return nil
	})
	slices.Sort(remaining)
	return lifted, slices.Compact(remaining), err
}

func isFrom(sources []Source) func(Exclusion) bool {
	return func(e Exclusion) bool { return slices.Contains(sources, e.Source) }
}

func (c *conn) lift(rules []site.Rule, sources []Source) {
	c.liftWhere(rules, usage.Everything, isFrom(sources))
}

// takeBack lifts exactly these exclusions, and leaves any others from their sources.
func (c *conn) takeBack(exclusions ...Exclusion) int {
	return c.liftWhere(rulesOf(exclusions), usage.Everything, func(e Exclusion) bool {
		return slices.ContainsFunc(exclusions, func(named Exclusion) bool {
			return named.Rule == e.Rule && named.Source == e.Source && named.Uses == e.Uses
		})
	})
}

// liftWhere takes uses out of the chosen exclusions of the rules, and counts those that it changed.
func (c *conn) liftWhere(rules []site.Rule, uses usage.Set, isChosen func(Exclusion) bool) int {
	last := c.bump(changeCounter, 0)
	inForce := c.exclusionsAt(rules)
	var changes []Change
	for _, rule := range rules {
		for i, e := range inForce[rule] {
			if !isChosen(e) || !e.Uses.Overlaps(uses) {
				continue
			}
			inForce[rule][i].Uses = e.Uses.Without(uses)
			c.narrow(e, e.Uses.Without(uses))
			if e.Source == FromForm {
				c.endUndo(rule)
			}
			last++
			gone := Exclusion{Rule: rule, Source: e.Source, Uses: e.Uses.Among(uses)}
			changes = append(changes, newChange(last, OpRemove, gone, inForce[rule].Refused()))
		}
		delete(inForce, rule) // in case it is named twice
	}
	c.appendChanges(changes)
	return len(changes)
}

// narrow leaves an exclusion with fewer uses. Where its source has one for just those, the two become one.
func (c *conn) narrow(e Exclusion, left usage.Set) {
	twin := Exclusion{Rule: e.Rule, Source: e.Source, Uses: left}
	if left == usage.Nothing || c.Exec(`UPDATE exclusions SET since = {least}(since, $6) WHERE `+oneExclusion, twin.key(e.Since)...) > 0 {
		c.Exec(`DELETE FROM exclusions WHERE `+oneExclusion, e.key()...)
		return
	}
	c.Exec(`UPDATE exclusions SET uses = $6 WHERE `+oneExclusion, e.key(int64(left))...)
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
