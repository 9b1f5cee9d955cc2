package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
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
// takedown's pages are hidden by this commit, and deleted by DeleteTakedowns.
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
		c.Exec(`UPDATE cases SET state = $2, closed_at = $3, decided_by = $4, deleting = $5, hold = $6, last_change = $7 WHERE id = $1`,
			id, state, c.Now, by.Actor, removes, removes && decision.Hold, c.counter(changeCounter))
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
			c.Exec(`UPDATE exclusions SET purge_at = NULL WHERE site = $1 AND path = $2 AND scope = $3 AND source = $4`, rule.Site, rule.Path, rule.Scope, FromCase)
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
	return s.write(ctx, "releasing a hold", db.Urgent, func(c *conn) error {
		if c.Exec(`UPDATE cases SET hold = FALSE WHERE id = $1 AND hold`, id) == 0 {
			return ErrNotFound
		}
		c.audit(by, ActionReleaseHold, caseSubject(id))
		// Any deletion that the hold got in the way of is done again.
		for _, rule := range c.targetsOf(id) {
			c.Exec(`UPDATE cases SET deleting = TRUE, pages_erasure = NULL, revision = revision + 1
				WHERE state = 'approved' AND kind = 'takedown' AND id IN (SELECT case_id FROM case_targets WHERE site = $1)`, rule.Site)
		}
		return nil
	})
}

func (c *conn) isHeld(u site.URL) bool {
	held := db.List(c, ruleFields, `SELECT scope, site, path FROM case_targets WHERE case_id IN (SELECT id FROM cases WHERE hold) AND site {texts $1}`, db.Texts(u.RuleSites()))
	return slices.ContainsFunc(held, func(rule site.Rule) bool { return rule.Covers(u) })
}

// Touched counts the stored pages under the rules and returns the first few.
func (s *Store) Touched(ctx context.Context, rules []site.Rule, limit int) (count int, first []Page, err error) {
	c := s.readInBulk(ctx, "counting covered pages")
	var ids db.IDList
	for name, rules := range c.rulesBySite(rules) {
		if slices.ContainsFunc(rules, func(rule site.Rule) bool { return rule.Path == "" }) {
			count += db.Value[int](c, `SELECT count(*) FROM pages WHERE site = $1`, name)
			ids = append(ids, db.Column[int64](c, `SELECT id FROM pages WHERE site = $1 ORDER BY id LIMIT $2`, name, max(limit-len(ids), 0))...)
			continue
		}
		var row urlRow
		covered := coveredBy(rules)
		c.Each(idAndURL(&row), func() {
			if !covered(row) {
				return
			}
			if count++; len(ids) < limit {
				ids = append(ids, row.id)
			}
		}, `SELECT id, url FROM pages WHERE site = $1 ORDER BY id`, name)
	}
	first = db.List(c, (*Page).fields, `SELECT `+pageColumns+` FROM pages WHERE id {ids $1} ORDER BY url`, ids)
	return count, first, c.Err
}
