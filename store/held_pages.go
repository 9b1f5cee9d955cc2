package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// isHeld keeps any new hold waiting until the transaction ends, so that none is confirmed while its pages are being deleted.
func (c *conn) isHeld(row urlRow) bool {
	if c.Dialect.RowLocks {
		c.Exec(`LOCK TABLE holds IN SHARE MODE`)
	}
	held := db.List(c, ruleFields, `SELECT scope, site, path FROM holds WHERE site {texts $1}`, db.Texts(row.url.RuleSites()))
	if len(held) == 0 {
		return false
	}
	// A page is held with any canonical URL that one of its versions names.
	canonicals := db.Column[site.URL](c, `SELECT canonical FROM urls JOIN pages USING (id) WHERE urls.site = $1 AND urls.url = $2 AND canonical IS NOT NULL
		UNION SELECT canonical FROM urls JOIN versions ON page_id = urls.id WHERE urls.site = $1 AND url = $2 AND canonical IS NOT NULL`, row.url.Site, row.url.String())
	return coveredBy(held)(row) || slices.ContainsFunc(canonicals, site.CoverageOf(held).Covers)
}

// Reach is how much of some addresses is under a hold.
type Reach int

// The reaches.
const (
	ReachesNone Reach = iota
	ReachesSome
	ReachesAll
)

const anyHolder int64 = -1

// heldParts returns the rules that are held, and the parts of the others that are.
func (c *conn) heldParts(rules []site.Rule, exceptByCase int64) (whole, parts []site.Rule) {
	var names db.TextList
	for _, rule := range rules {
		names = append(names, db.Texts(rule.Start().RuleSites())...)
	}
	hasSubdomains := slices.ContainsFunc(rules, func(rule site.Rule) bool { return rule.Scope == site.ScopeDomain })
	holds := db.List(c, ruleFields, `SELECT scope, site, path FROM holds WHERE case_id <> $1 AND (site {texts $2} OR $3)`, exceptByCase, names, hasSubdomains)
	for _, rule := range rules {
		if slices.ContainsFunc(holds, func(hold site.Rule) bool { return hold.Includes(rule) }) {
			whole = append(whole, rule)
			continue
		}
		parts = append(parts, slices.DeleteFunc(slices.Clone(holds), func(hold site.Rule) bool { return !rule.Includes(hold) })...)
	}
	return whole, parts
}

func (c *conn) reachOfOtherHolds(k *Case) Reach {
	rules := append(k.InForce(), k.Targets...)
	if k.Closed() {
		rules = k.InForce()
	}
	switch whole, parts := c.heldParts(rules, k.ID); {
	case len(whole)+len(parts) == 0:
		return ReachesNone
	case len(whole) == len(rules):
		return ReachesAll
	}
	return ReachesSome
}

// StoredUnder counts the pages under a rule that can be deleted, and those that a hold keeps.
func (s *Store) StoredUnder(ctx context.Context, rule site.Rule) (deletable, held int, err error) {
	c := s.readInBulk(ctx, "looking for holds")
	whole, parts := c.heldParts([]site.Rule{rule}, anyHolder)
	if c.Err != nil {
		return 0, 0, c.Err
	}
	if heldRules := slices.Concat(whole, parts); len(heldRules) > 0 {
		if held, _, err = s.Touched(ctx, heldRules, 0); err != nil {
			return 0, 0, err
		}
	}
	stored, _, err := s.Touched(ctx, []site.Rule{rule}, 0)
	return stored - held, held, err
}
