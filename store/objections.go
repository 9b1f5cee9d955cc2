package store

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Removal is what a site's owner may know of a copyright or legal takedown.
type Removal struct {
	Case   int64
	Reason Reason
	Since  time.Time
	// Rules are only those that reach the owner's site.
	Rules      []site.Rule
	ObjectedAt time.Time
	// InReview is true while staff have the case open again.
	InReview bool
	// LiftedAt is set if the removal was objected to, and none of it is in force any more.
	LiftedAt time.Time
}

// ErrObjected means that the site's owner has objected to a removal already.
var ErrObjected = errors.New("there has been an objection to this removal already")

// Removals returns a site's latest removals that are in force or were objected to, with at
// most limit addresses in all. It never names one for privacy, which would point at the person.
func (s *Store) Removals(ctx context.Context, name site.Site, limit int) ([]Removal, error) {
	c := s.readInBulk(ctx, "listing a site's removals")
	removals := c.removals(name, limit)
	return removals, c.Err
}

const disclosed = `FROM case_targets JOIN case_sites USING (site, case_id) JOIN cases ON id = case_id
	WHERE site {texts $1} AND (site = $2 OR scope = 'domain') AND kind = 'takedown' AND reason {texts $3} AND NOT confidential AND excluded_at IS NOT NULL`

func (c *conn) removals(name site.Site, limit int) (removals []Removal) {
	var row Removal
	var rule site.Rule
	c.Each(append(ruleFields(&rule), &row.Case, &row.Reason, &row.Since, &row.InReview, &row.ObjectedAt, &row.LiftedAt), func() {
		if len(removals) == 0 || removals[len(removals)-1].Case != row.Case {
			removals = append(removals, row)
		}
		// Addresses in force come first, and lifted ones are not listed among them.
		if last := &removals[len(removals)-1]; last.LiftedAt.IsZero() == row.LiftedAt.IsZero() {
			last.Rules = append(last.Rules, rule)
		}
	}, `SELECT scope, site, path, id, reason, excluded_at, closed_at IS NULL, objected_at, lifted_at `+disclosed+`
		AND (lifted_at IS NULL OR objected_at IS NOT NULL) ORDER BY id DESC, lifted_at IS NOT NULL, position LIMIT $4`,
		db.Texts(name.Home().RuleSites()), name, db.Texts(legalReasons), limit)
	return removals
}

// Object puts a removal before staff again, once for each site or domain that it names. The requester does not see the text.
func (s *Store) Object(ctx context.Context, id int64, name site.Site, body string) error {
	return s.changeCase(ctx, id, func(c *conn, k *Case) error {
		objection := Message{Kind: ObjectionMessage, Author: string(name), Body: body}
		named := db.Column[site.Site](c, `SELECT site `+disclosed+` AND lifted_at IS NULL AND id = $4`,
			db.Texts(name.Home().RuleSites()), name, db.Texts(legalReasons), id)
		if len(named) == 0 {
			return ErrNotFound
		}
		if endsWith(k.Internal, objection) && !k.Closed() {
			return nil
		}
		if c.Exec(`UPDATE case_sites SET objected_at = $3 WHERE site {texts $1} AND case_id = $2 AND objected_at IS NULL`, db.Texts(named), id, c.Now) == 0 {
			return ErrObjected
		}
		c.auditCase(ByOwner, ActionObject, id)
		c.addNote(k, objection)
		if k.Closed() {
			c.reopen(k, Message{Kind: ReopenedMark, Author: ByOwner.Actor}, ActionObject)
			return nil
		}
		c.announce(id, CaseReopened, string(ActionObject))
		c.handBack(k)
		c.revise(id)
		return nil
	})
}
