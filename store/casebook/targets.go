package casebook

import (
	"cmp"
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const (
	inForce       = `excluded_at IS NOT NULL AND lifted_at IS NULL`
	targetColumns = `scope, site, path, asked, left_out, excluded_at, lifted_at, inherited, earlier_excluded_at, earlier_lifted_at`
)

func targetFields(t *cases.Target) db.Fields {
	return db.Fields{&t.Scope, &t.Site, &t.Path, &t.Asked, &t.LeftOut, &t.ExcludedAt, &t.LiftedAt,
		&t.Inherited, &t.Earlier.ExcludedAt, &t.Earlier.LiftedAt}
}

func loadTargets(c *db.Conn, k *cases.Case) {
	k.SetAddresses(db.List(c, targetFields, `SELECT `+targetColumns+` FROM case_targets WHERE case_id = $1 ORDER BY position`, k.ID))
}

// saveTargets replaces a case's targets. Their sites stay on record with it for good.
func saveTargets(c *db.Conn, id int64, targets []cases.Target) {
	var rows, sites []db.Fields
	subdomains := map[site.Site]bool{}
	for i, t := range targets {
		rows = append(rows, db.Fields{id, i, t.Scope, t.Site, t.Path, t.Asked, t.LeftOut, t.ExcludedAt, t.LiftedAt,
			t.Inherited, t.Earlier.ExcludedAt, t.Earlier.LiftedAt})
		if !t.LeftOut {
			subdomains[t.Site] = subdomains[t.Site] || t.Scope == site.ScopeDomain
		}
	}
	for name, below := range subdomains {
		sites = append(sites, db.Fields{name, id, below})
	}
	c.Exec(`DELETE FROM case_targets WHERE case_id = $1`, id)
	c.Insert(`INSERT INTO case_targets (case_id, position, `+targetColumns+`)`, rows, ``)
	c.Insert(`INSERT INTO case_sites (site, case_id, subdomains)`, sites,
		`ON CONFLICT (site, case_id) DO UPDATE SET subdomains = case_sites.subdomains OR excluded.subdomains`)
}

// followTargets saves the targets that an edit has changed. It excludes those that have come into force,
// and lifts those that have left it, unless another takedown needs them.
func followTargets(c *db.Conn, e *cases.Edit) error {
	if slices.Equal(e.Addresses, e.Before.Addresses) {
		return nil
	}
	wasInForce := e.Before.InForce()
	var unwanted []site.Rule
	for i, target := range e.Addresses {
		was := slices.Contains(wasInForce, target.Rule)
		if was && !target.InForce() && !target.Inherited {
			unwanted = append(unwanted, target.Rule)
		}
		if was || !target.InForce() {
			continue
		}
		isNew, err := exclusions.AddTakedown(c, target.Rule)
		if err != nil {
			return err
		}
		e.Addresses[i].Inherited = !isNew && !c.Exists(excludingCases+` AND NOT inherited`, target.Site, target.Path, target.Scope)
	}
	saveTargets(c, e.ID, e.Addresses)
	unwanted = slices.DeleteFunc(unwanted, func(rule site.Rule) bool { return len(excluding(c, rule)) > 0 })
	_, err := exclusions.Remove(c, unwanted, usage.Everything, func(e exclusion.Exclusion) bool { return e.Source == exclusion.FromCase })
	return err
}

const excludingCases = `SELECT case_id FROM case_targets WHERE site = $1 AND path = $2 AND scope = $3 AND ` + inForce

// excluding returns the cases that exclude a rule now.
func excluding(c *db.Conn, rule site.Rule) db.IDList {
	return db.Column[int64](c, excludingCases, rule.Site, rule.Path, rule.Scope)
}

// NoteLifted tells the takedowns of some rules that those have been lifted.
func NoteLifted(c *db.Conn, rules []site.Rule, by audit.By) error {
	for _, rule := range rules {
		if err := applyToAll(c, excluding(c, rule), by, func(e *cases.Edit) { e.NoteLifted(rule) }); err != nil {
			return err
		}
	}
	return nil
}

// TakedownsOf returns the cases that exclude a rule now, which lifting it would all change.
func (s *Store) TakedownsOf(ctx context.Context, rule site.Rule) (takedowns []cases.Case, err error) {
	c := s.db.ReadInBulk(ctx, "listing an exclusion's takedowns")
	spellings, err := exclusions.SpellingsOf(c, rule)
	for _, spelling := range spellings {
		takedowns = append(takedowns, list(c, `id {ids $1} ORDER BY id`, excluding(c, spelling))...)
	}
	return takedowns, cmp.Or(err, c.Err)
}

// AboutSite is the query for the cases that named a site, or a domain above it.
func AboutSite(where *db.Where, name site.Site) string {
	return `SELECT case_id FROM case_sites WHERE site {texts ` + where.Bind(db.Texts(name.Home().RuleSites())) + `}
		AND (subdomains OR site = ` + where.Bind(name) + `)`
}
