package store

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// MaxTargets is the most addresses that a case can cover.
const MaxTargets = 500

// Target is an address in a case.
type Target struct {
	site.Rule
	// Asked is the path as it was typed, which is kept while a reviewer tries other scopes.
	Asked   string
	LeftOut bool
	// ExcludedAt is when this case excluded it, and LiftedAt when that ended.
	ExcludedAt, LiftedAt time.Time
	// Fetchable is true of a lifted target that no other exclusion covers.
	Fetchable bool
	// Refusals is what anyone may know to be refused there now. It is set in a request to lift.
	Refusals Refusals
	// inherited is true if an imported takedown had excluded it before, which this case must not lift.
	inherited bool
	// These are its dates before the last decision that changed them.
	earlierExcludedAt, earlierLiftedAt time.Time
}

// InForce reports whether the case excludes it now.
func (t Target) InForce() bool { return !t.ExcludedAt.IsZero() && t.LiftedAt.IsZero() }

func (t *Target) setDates(excludedAt, liftedAt time.Time) {
	t.earlierExcludedAt, t.earlierLiftedAt = t.ExcludedAt, t.LiftedAt
	t.ExcludedAt, t.LiftedAt = excludedAt, liftedAt
}

const (
	inForce       = `excluded_at IS NOT NULL AND lifted_at IS NULL`
	oneTarget     = `site = $1 AND path = $2 AND scope = $3`
	targetColumns = `scope, site, path, asked, left_out, excluded_at, lifted_at, inherited, earlier_excluded_at, earlier_lifted_at`
)

func (t *Target) fields() db.Fields {
	return db.Fields{&t.Scope, &t.Site, &t.Path, &t.Asked, &t.LeftOut, &t.ExcludedAt, &t.LiftedAt, &t.inherited, &t.earlierExcludedAt, &t.earlierLiftedAt}
}

func ruleFields(r *site.Rule) db.Fields { return db.Fields{&r.Scope, &r.Site, &r.Path} }

// TargetsOf makes targets of rules.
func TargetsOf(rules []site.Rule) []Target {
	targets := make([]Target, len(rules))
	for i, rule := range rules {
		targets[i] = Target{Rule: rule, Asked: rule.Path}
		if rule.Scope == site.ScopePrefix && rule.Path != "/" {
			targets[i].Asked += "/" // as it was typed, should a reviewer narrow it to that one page
		}
	}
	return targets
}

func rulesWhere(targets []Target, picked func(Target) bool) (rules []site.Rule) {
	for _, target := range targets {
		if picked(target) {
			rules = append(rules, target.Rule)
		}
	}
	return rules
}

func isIncluded(t Target) bool { return !t.LeftOut }

// InForce returns the rules that the case excludes now.
func (k *Case) InForce() []site.Rule { return rulesWhere(k.Addresses, Target.InForce) }

// Lifted returns the targets that the case excluded once, and no longer does.
func (k *Case) Lifted() []Target {
	return slices.DeleteFunc(slices.Clone(k.Addresses), func(t Target) bool { return t.LiftedAt.IsZero() })
}

func (c *conn) loadTargets(k *Case) {
	k.Addresses = db.List(c, (*Target).fields, `SELECT `+targetColumns+` FROM case_targets WHERE case_id = $1 ORDER BY position`, k.ID)
	k.Targets = rulesWhere(k.Addresses, isIncluded)
	if k.Closed() {
		return
	}
	k.DuplicateOf = db.Value[int64](c, `SELECT coalesce(min((SELECT case_id FROM case_targets AS other JOIN cases ON id = case_id
			WHERE other.site = own.site AND other.path = own.path AND other.scope = own.scope AND case_id < $1 AND kind = $2 AND NOT left_out
			ORDER BY case_id LIMIT 1)), 0)
		FROM case_targets AS own WHERE case_id = $1 AND NOT left_out`, k.ID, k.Kind)
}

// checkTargets reads from today's exclusions what lifting has come to.
func (c *conn) checkTargets(k *Case) {
	for i, target := range k.Addresses {
		if k.Kind == LiftOptOut && (k.State == CaseApproved || k.HasLifted) {
			k.StillExcluded = db.Latest(k.StillExcluded, c.checkOneEveryUse(target.Site.Home()).ofWholeSite().refusals().stopAll(c.terms()))
		}
		if k.Kind == LiftOptOut {
			k.Addresses[i].Refusals = c.checkOneEveryUse(target.Start()).public().refusals()
		}
		if !target.LiftedAt.IsZero() {
			k.Addresses[i].Fetchable = !slices.ContainsFunc(c.checkOneEveryUse(target.Start()), func(e Exclusion) bool { return e.Includes(target.Rule) })
		}
	}
}

// saveTargets replaces a case's targets. Their sites stay on record with it for good.
func (c *conn) saveTargets(id int64, targets []Target) {
	var rows, sites []db.Fields
	subdomains := map[site.Site]bool{}
	for i, t := range targets {
		rows = append(rows, db.Fields{id, i, t.Scope, t.Site, t.Path, t.Asked, t.LeftOut, t.ExcludedAt, t.LiftedAt, t.inherited, t.earlierExcludedAt, t.earlierLiftedAt})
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

// withTargets includes exactly those wanted, and keeps the rest as left out, so that they can be restored.
func withTargets(known, wanted []Target) (merged []Target) {
	included, seen := rulesWhere(wanted, isIncluded), map[site.Rule]bool{}
	for _, target := range slices.Concat(wanted, known) {
		if seen[target.Rule] {
			continue
		}
		seen[target.Rule] = true
		target.LeftOut = !slices.Contains(included, target.Rule)
		if at := slices.IndexFunc(known, func(t Target) bool { return t.Rule == target.Rule }); at >= 0 {
			target.ExcludedAt, target.LiftedAt, target.inherited = known[at].ExcludedAt, known[at].LiftedAt, known[at].inherited
		}
		merged = append(merged, target)
	}
	return merged
}

// casesAbout is the query for the cases that named a site, or a domain above it.
func casesAbout(where *db.Where, name site.Site) string {
	return `SELECT case_id FROM case_sites WHERE site {texts ` + where.Bind(db.Texts(name.Home().RuleSites())) + `}
		AND (subdomains OR site = ` + where.Bind(name) + `)`
}

func (c *conn) sitesOfCases(ids db.IDList) map[int64][]site.Site {
	sites := map[int64][]site.Site{}
	var id int64
	var name site.Site
	c.Each(db.Fields{&id, &name}, func() { sites[id] = append(sites[id], name) },
		`SELECT case_id, site FROM case_sites WHERE case_id {ids $1} ORDER BY case_id, site`, ids)
	return sites
}
