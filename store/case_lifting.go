package store

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// OwnersSources are those of the exclusions that a site's owner may lift.
var OwnersSources = []Source{FromForm, FromOwner}

// liftedOptOut is an exclusion that a request to lift has lifted.
type liftedOptOut struct {
	Exclusion
	liftedAt, restoredAt time.Time
}

func (l *liftedOptOut) fields() db.Fields {
	return db.Fields{&l.Site, &l.Path, &l.Scope, &l.Source, &l.Uses, &l.Since, &l.liftedAt, &l.restoredAt}
}

const oneLiftedOptOut = oneExclusion + ` AND case_id = $6`

func (c *conn) liftedOptOuts(id int64) []liftedOptOut {
	return db.List(c, (*liftedOptOut).fields, `SELECT site, path, scope, source, uses, since, lifted_at, restored_at
		FROM lifted_opt_outs WHERE case_id = $1 ORDER BY since, uses DESC`, id)
}

// decideLifting lifts a request's opt-outs. Unless it lifts every use, it first puts back any that an earlier approval lifted.
func (c *conn) decideLifting(k *Case, decision Decision, by By) {
	if !decision.Approve || decision.Uses != usage.Everything {
		for _, lifted := range c.liftedOptOuts(k.ID) {
			if lifted.restoredAt.IsZero() {
				c.restoreOptOut(k.ID, lifted.Exclusion, by)
			}
		}
	}
	if !decision.Approve {
		return
	}
	for _, rule := range k.Targets {
		c.liftOptOut(k.ID, rule, decision.Uses, by)
	}
}

func (c *conn) liftOptOut(id int64, rule site.Rule, uses usage.Set, by By) {
	optOuts := slices.DeleteFunc(db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE `+oneTarget, rule.Site, rule.Path, rule.Scope),
		func(e Exclusion) bool { return !slices.Contains(OwnersSources, e.Source) || !e.Uses.Overlaps(uses) })
	// Where one use is lifted from two of them, the record keeps the earlier time.
	slices.SortFunc(optOuts, func(a, b Exclusion) int { return b.Since.Compare(a.Since) })
	for _, e := range optOuts {
		e.Uses = e.Uses.Among(uses)
		c.Exec(`INSERT INTO lifted_opt_outs (site, path, scope, source, uses, case_id, since, lifted_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (case_id, site, path, scope, source, uses) DO UPDATE SET since = $7, lifted_at = $8, restored_at = NULL`,
			e.key(id, e.Since, c.Now)...)
	}
	if c.liftWhere([]site.Rule{rule}, uses, isFrom(OwnersSources)) > 0 {
		c.auditUses(by, ActionLift, rule, uses)
	}
}

func (c *conn) restoreOptOut(id int64, e Exclusion, by By) {
	if inserted, _ := c.exclude([]Exclusion{e}); len(inserted) == 0 {
		// Someone has opted out again, and that one is not this case's to lift. It now stands
		// for the earlier one too, so neither its maker nor a burst of its time may take it back.
		c.Exec(`UPDATE exclusions SET since = {least}(since, $6) WHERE `+oneExclusion, e.key(e.Since)...)
		c.endUndo(e.Rule)
		c.Exec(`DELETE FROM lifted_opt_outs WHERE `+oneLiftedOptOut, e.key(id)...)
		return
	}
	c.Exec(`UPDATE lifted_opt_outs SET restored_at = $7 WHERE `+oneLiftedOptOut, e.key(id, c.Now)...)
	c.auditUses(by.forCase(id), ActionExclude, e.Rule, e.Uses)
}

// confirmOptOut is for one that is asked for again. If a case had put it back, undoing that must now leave it.
func (c *conn) confirmOptOut(rule site.Rule, source Source) {
	c.Exec(`DELETE FROM lifted_opt_outs WHERE `+oneSource+` AND restored_at IS NOT NULL`, rule.Site, rule.Path, rule.Scope, source)
}

// undoLifting reverses what the case's last decision did to opt-outs.
func (c *conn) undoLifting(k *Case, by By) {
	for _, lifted := range c.liftedOptOuts(k.ID) {
		e := lifted.Exclusion
		if k.State == CaseApproved && lifted.restoredAt.IsZero() && lifted.liftedAt.Equal(k.ClosedAt) {
			c.restoreOptOut(k.ID, e, by)
		}
		if k.State == CaseRejected && lifted.restoredAt.Equal(k.ClosedAt) && c.takeBack(e) > 0 {
			c.Exec(`UPDATE lifted_opt_outs SET restored_at = NULL WHERE `+oneLiftedOptOut, e.key(k.ID)...)
			c.auditUses(by.forCase(k.ID), ActionLift, e.Rule, e.Uses)
		}
	}
}
