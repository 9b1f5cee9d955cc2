package casebook

import (
	"cmp"
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// disclosed picks the targets at a site that its owner is told of. None is for privacy, which would point at the person.
const disclosed = `FROM case_targets JOIN case_sites USING (site, case_id) JOIN cases ON id = case_id
	WHERE site {texts $1} AND (site = $2 OR scope = 'domain') AND kind = 'takedown' AND reason {texts $3}
	AND NOT confidential AND excluded_at IS NOT NULL`

// disclosedAt returns the arguments of disclosed, and any that follow them.
func disclosedAt(name site.Site, more ...any) db.Fields {
	return append(db.Fields{db.Texts(name.Home().RuleSites()), name, db.Texts(cases.LegalReasons)}, more...)
}

// Removals returns a site's latest removals that are in force or were objected to, with at most limit addresses in all.
func (s *Store) Removals(ctx context.Context, name site.Site, limit int) (removals []cases.Removal, err error) {
	c := s.db.ReadInBulk(ctx, "listing a site's removals")
	var row cases.Removal
	var rule site.Rule
	c.Each(append(db.RuleFields(&rule), &row.Case, &row.Reason, &row.Since, &row.InReview, &row.ObjectedAt, &row.LiftedAt), func() {
		if len(removals) == 0 || removals[len(removals)-1].Case != row.Case {
			removals = append(removals, row)
		}
		// Addresses in force come first, and lifted ones are not listed among them.
		last := &removals[len(removals)-1]
		if last.LiftedAt.IsZero() == row.LiftedAt.IsZero() {
			last.Rules = append(last.Rules, rule)
		}
	}, `SELECT scope, site, path, id, reason, excluded_at, closed_at IS NULL, objected_at, lifted_at `+disclosed+`
		AND (lifted_at IS NULL OR objected_at IS NOT NULL) ORDER BY id DESC, lifted_at IS NOT NULL, position LIMIT $4`, disclosedAt(name, limit)...)
	return removals, c.Err
}

// KnownToOwner keeps the exclusions that a site's owner may know of: their own, and the removals that they are told of.
func KnownToOwner(c *db.Conn, verdict exclusion.Verdict) (exclusion.Verdict, error) {
	isDisclosed := func(e exclusion.Exclusion) bool {
		return c.Exists(`SELECT 1 `+disclosed+` AND lifted_at IS NULL AND site = $2 AND scope = $4 AND path = $5`, disclosedAt(e.Site, e.Scope, e.Path)...)
	}
	known := verdict.Where(func(e exclusion.Exclusion) bool {
		return !e.IsConfidential() || e.Source == exclusion.FromCase && isDisclosed(e)
	})
	return known, c.Err
}

// OwnersVerdict returns the exclusions of a URL that its site's owner may know of, as they are told of them.
func (s *Store) OwnersVerdict(ctx context.Context, u site.URL) (exclusion.Verdict, error) {
	c := s.db.ReadInBulk(ctx, "checking exclusions")
	verdict, err := exclusions.CrawlersVerdict(c, u)
	if err != nil {
		return nil, err
	}
	known, err := KnownToOwner(c, verdict)
	return known.AsToldToOwner(), err
}

// Object saves an owner's objection. It returns ErrNotFound unless the case is a removal that they are told of.
func (s *Store) Object(ctx context.Context, id int64, name site.Site, body string) error {
	return s.db.Write(ctx, "objecting to a removal", db.Urgent, func(c *db.Conn) error {
		_, err := apply(c, id, audit.ByOwner, func(e *cases.Edit) error {
			named := db.Column[site.Site](c, `SELECT site `+disclosed+` AND lifted_at IS NULL AND id = $4`, disclosedAt(name, id)...)
			first := c.Exec(`UPDATE case_sites SET objected_at = $3 WHERE site {texts $1} AND case_id = $2 AND objected_at IS NULL`,
				db.Texts(named), id, c.Now)
			if c.Err != nil || len(named) == 0 {
				return cmp.Or(c.Err, db.ErrNotFound)
			}
			return e.Object(name, db.Storable(body), first > 0)
		})
		return err
	})
}
