package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// A legal hold is an exclusion, so that its pages are hidden and no later request
// overwrites them, and a row in holds, which keeps every deletion away from them.

// holder is a case, or else a site.
type holder struct {
	caseID int64
	site   site.Site
}

// noCase stands where a row is about no case.
const noCase int64 = 0

// HoldEnding is what becomes of the pages when a hold ends.
type HoldEnding string

// The endings.
const (
	EndByDeleting  HoldEnding = "delete"
	EndByRestoring HoldEnding = "restore"
)

// HoldEndings lists every ending.
var HoldEndings = []HoldEnding{EndByDeleting, EndByRestoring}

func (e HoldEnding) action() Action {
	if e == EndByDeleting {
		return ActionReleaseHold
	}
	return ActionEndHold
}

// HoldSite hides a site's pages and keeps them from being deleted.
func (s *Store) HoldSite(ctx context.Context, name site.Site, by By) error {
	return s.write(ctx, "placing a hold", db.Urgent, func(c *conn) error {
		if c.hold(holder{site: name}, []site.Rule{name.Rule()}) {
			c.auditRule(by, ActionHold, name.Rule())
		}
		return nil
	})
}

// HoldCase does the same for the pages at a case's addresses, and keeps its text too.
func (s *Store) HoldCase(ctx context.Context, id int64, revision int, by By) error {
	return s.changeAsSeen(ctx, id, revision, func(c *conn, k *Case) error {
		c.holdCase(k, by)
		c.revise(id)
		return nil
	})
}

func (c *conn) holdCase(k *Case, by By) {
	c.hold(holder{caseID: k.ID}, append(k.InForce(), k.Targets...))
	if c.Exec(`UPDATE cases SET hold = TRUE WHERE id = $1 AND NOT hold`, k.ID) > 0 {
		c.auditCase(by, ActionHold, k.ID)
	}
}

func (c *conn) hold(h holder, rules []site.Rule) (isNew bool) {
	rows := make([]db.Fields, len(rules))
	for i, rule := range rules {
		rows[i] = db.Fields{rule.Site, rule.Path, rule.Scope, h.caseID}
	}
	c.exclude(exclusionsOf(rules, usage.Everything, FromHold))
	return c.Insert(`INSERT INTO holds (site, path, scope, case_id)`, rows, `ON CONFLICT DO NOTHING`) > 0
}

// excludeOlderHolds adds the exclusions that holds from an older format lack.
func (s *Store) excludeOlderHolds(ctx context.Context) error {
	const (
		op         = "excluding what older holds cover"
		unexcluded = `SELECT scope, site, path FROM holds WHERE NOT EXISTS (SELECT 1 FROM exclusions
			WHERE exclusions.site = holds.site AND exclusions.path = holds.path AND exclusions.scope = holds.scope AND source = 'hold')`
	)
	if r := s.readInBulk(ctx, op); !r.Exists(unexcluded) {
		return r.Err
	}
	return s.write(ctx, op, db.Urgent, func(c *conn) error {
		c.bump(changeCounter, 0) // no hold ends meanwhile
		c.exclude(exclusionsOf(db.List(c, ruleFields, unexcluded), usage.Everything, FromHold))
		return nil
	})
}

const ofHolder = `case_id = $1 AND $2 IN (site, '')`

func (c *conn) heldBy(h holder) []site.Rule {
	return db.List(c, ruleFields, `SELECT scope, site, path FROM holds WHERE `+ofHolder+` ORDER BY site, path`, h.caseID, h.site)
}

// EndSiteHold returns ErrNotFound if there is none. Deleting leaves the site excluded by staff.
func (s *Store) EndSiteHold(ctx context.Context, name site.Site, ending HoldEnding, by By) error {
	return s.write(ctx, "ending a hold", db.Urgent, func(c *conn) error {
		c.bump(changeCounter, 0)
		rules := c.heldBy(holder{site: name})
		if len(rules) == 0 {
			return ErrNotFound
		}
		c.auditRule(by, ending.action(), name.Rule())
		if ending == EndByDeleting {
			c.excludeAndDelete(rules, by)
		}
		c.release(holder{site: name}, rules)
		return nil
	})
}

// EndCaseHold returns ErrNotFound if there is none. A takedown in force then
// deletes its pages, or is lifted. Any other case deletes through an exclusion by staff.
func (s *Store) EndCaseHold(ctx context.Context, id int64, ending HoldEnding, by By) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		if !k.Hold {
			return ErrNotFound
		}
		c.auditCase(by, ending.action(), id)
		c.Exec(`UPDATE cases SET hold = FALSE, revision = revision + 1 WHERE id = $1`, id)
		switch takenDown := len(k.InForce()) > 0; {
		case takenDown && ending == EndByDeleting:
			c.Exec(`UPDATE cases SET `+restartDeletion+`, delete_at = coalesce(delete_at, $2) WHERE id = $1`, id, c.Now)
		case takenDown:
			c.enforce(k, func(Target) bool { return false })
			c.markLifted(id, by)
		case ending == EndByDeleting:
			c.excludeAndDelete(k.Held, by)
			c.addMessage(id, Message{Kind: HoldDeletedMark, Author: by.Actor})
		}
		c.release(holder{caseID: id}, k.Held)
		return nil
	})
}

func (c *conn) excludeAndDelete(rules []site.Rule, by By) {
	c.excludeOnRecord(exclusionsOf(rules, usage.Everything, FromStaff), by)
	for _, rule := range rules {
		c.deleteNow(rule, FromStaff)
	}
}

func (c *conn) release(h holder, rules []site.Rule) {
	c.Exec(`DELETE FROM holds WHERE `+ofHolder, h.caseID, h.site)
	c.lift(slices.DeleteFunc(slices.Clone(rules), func(rule site.Rule) bool {
		return c.Exists(`SELECT 1 FROM holds WHERE `+oneTarget, rule.Site, rule.Path, rule.Scope)
	}), []Source{FromHold})
	// Any deletion that a hold has got in the way of is done again.
	c.Exec(`UPDATE cases SET ` + restartDeletion + ` WHERE spared`)
	c.Exec(`UPDATE exclusions SET spared = FALSE, purge_at = $1 WHERE spared`, c.Now)
}
