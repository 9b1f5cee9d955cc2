package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Decision closes a case.
type Decision struct {
	// Revision is that of the case as the reviewer saw it.
	Revision int
	Approve  bool
	Hold     bool
	Message  string // for the requester; it stays out of the audit log
}

// Decide closes a case, once: a second reviewer gets ErrCaseClosed. An approved
// takedown's pages are hidden by this commit, and deleted by PurgeCase.
func (s *Store) Decide(ctx context.Context, id int64, decision Decision, by By) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		if k.Revision != decision.Revision {
			return ErrCaseChanged
		}
		state, action := CaseRejected, ActionReject
		if decision.Approve {
			state, action = CaseApproved, ActionApprove
			c.grant(k, by)
		}
		removes := decision.Approve && k.Kind == Takedown
		c.addMessage(id, by.Actor, decision.Message)
		c.exec(`UPDATE cases SET state = $2, closed_at = $3, decided_by = $4, deleting = $5, hold = $6, last_change = $7 WHERE id = $1`,
			id, state, c.now, by.Actor, removes, removes && decision.Hold, c.counter(changeCounter))
		c.audit(by, action, caseSubject(id))
		if removes && decision.Hold {
			c.audit(by, ActionHold, caseSubject(id))
		}
		return nil
	})
}

// OwnersSources are those of the exclusions that a site's owner may lift.
var OwnersSources = []Source{FromForm, FromOwner}

func (c *conn) grant(k *Case, by By) {
	switch k.Kind {
	case Takedown:
		c.exclude(exclusionsOf(k.Targets, FromCase))
		// The case deletes its pages itself, and counts them.
		for _, rule := range k.Targets {
			c.exec(`UPDATE exclusions SET purge_at = NULL WHERE site = $1 AND path = $2 AND scope = $3 AND source = $4`, rule.Site, rule.Path, rule.Scope, FromCase)
		}
	case LiftOptOut:
		for _, rule := range k.Targets {
			if c.lift([]site.Rule{rule}, OwnersSources) > 0 {
				c.audit(by, ActionLift, rule.String())
			}
		}
	case Submission:
		c.seedSubmitted(k.Seed)
	default:
	}
}

// ReleaseHold lets a case's pages be deleted.
func (s *Store) ReleaseHold(ctx context.Context, id int64, by By) error {
	return s.write(ctx, urgent, func(c *conn) error {
		if c.exec(`UPDATE cases SET hold = FALSE WHERE id = $1 AND hold`, id) == 0 {
			return ErrNotFound
		}
		c.audit(by, ActionReleaseHold, caseSubject(id))
		// Any deletion that the hold got in the way of is done again.
		for _, rule := range c.targetsOf(id) {
			c.exec(`UPDATE cases SET deleting = TRUE WHERE state = 'approved' AND kind = 'takedown' AND id IN (SELECT case_id FROM case_targets WHERE site = $1)`, rule.Site)
		}
		return nil
	})
}

func (c *conn) isHeld(u site.URL) bool {
	held := list(c, ruleFields, `SELECT scope, site, path FROM case_targets WHERE case_id IN (SELECT id FROM cases WHERE hold) AND site {texts $1}`, texts(u.RuleSites()))
	return slices.ContainsFunc(held, func(rule site.Rule) bool { return rule.Covers(u) })
}

func (s *Store) purgeCases(ctx context.Context) error {
	r := s.read(ctx)
	for _, id := range column[int64](r, `SELECT id FROM cases WHERE deleting AND NOT hold`) {
		if err := s.PurgeCase(ctx, id); err != nil {
			return err
		}
	}
	return r.err
}

// PurgeCase deletes an approved takedown's pages from the tables, the index and
// the files. If it is cut short, Purge finishes it.
func (s *Store) PurgeCase(ctx context.Context, id int64) error {
	k, err := s.Case(ctx, id)
	if err != nil || !k.Deleting || k.Hold {
		return err
	}
	err = s.deleteCovered(ctx, k.Targets, func(c *conn, rows []urlRow) {
		// A takedown that was lifted during a hold deletes nothing.
		rows = slices.DeleteFunc(slices.Clone(rows), func(row urlRow) bool {
			return !slices.ContainsFunc(c.checkOne(row.url), func(e Exclusion) bool { return e.Source == FromCase })
		})
		if len(rows) > 0 {
			c.exec(`UPDATE cases SET deleted = deleted + $2 WHERE id = $1`, id, c.forget(rows, false))
		}
	})
	if err == nil {
		err = s.obliterate(ctx)
	}
	if err != nil {
		return err
	}
	return s.write(ctx, background, func(c *conn) error {
		var deleted int
		if c.get(fields{&deleted}, `UPDATE cases SET deleting = FALSE WHERE id = $1 AND deleting RETURNING deleted`, id) {
			c.audit(By{Actor: k.DecidedBy}, ActionDeletePages, fmt.Sprintf("%s: %d", caseSubject(id), deleted))
		}
		return nil
	})
}

// Touched counts the stored pages under the rules and returns the first few.
func (s *Store) Touched(ctx context.Context, rules []site.Rule, limit int) (count int, first []Page, err error) {
	c := s.read(ctx)
	var ids idList
	for name, rules := range c.rulesBySite(rules) {
		if slices.ContainsFunc(rules, func(rule site.Rule) bool { return rule.Path == "" }) {
			count += value[int](c, `SELECT count(*) FROM pages WHERE site = $1`, name)
			ids = append(ids, column[int64](c, `SELECT id FROM pages WHERE site = $1 ORDER BY id LIMIT $2`, name, max(limit-len(ids), 0))...)
			continue
		}
		var row urlRow
		covered := coveredBy(rules)
		c.each(idAndURL(&row), func() {
			if !covered(row) {
				return
			}
			if count++; len(ids) < limit {
				ids = append(ids, row.id)
			}
		}, `SELECT id, url FROM pages WHERE site = $1 ORDER BY id`, name)
	}
	first = list(c, (*Page).fields, `SELECT `+pageColumns+` FROM pages WHERE id {ids $1} ORDER BY url`, ids)
	return count, first, c.err
}
