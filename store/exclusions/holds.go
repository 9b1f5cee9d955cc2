package exclusions

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// Holder is a case, or else a site.
type Holder struct {
	CaseID int64
	Site   site.Site
}

const ofHolder = `case_id = $1 AND $2 IN (site, '')`

// HoldSite hides a site's pages and keeps them from being deleted.
func (s *Store) HoldSite(ctx context.Context, name site.Site, by audit.By) error {
	return s.db.Write(ctx, "placing a hold", db.Urgent, func(c *db.Conn) error {
		isNew, err := Hold(c, Holder{Site: name}, []site.Rule{name.Rule()})
		if isNew {
			logbook.AuditRule(c, by, audit.Hold, name.Rule(), usage.Everything)
		}
		return err
	})
}

// Hold adds rules to a holder's legal hold.
func Hold(c *db.Conn, holder Holder, rules []site.Rule) (isNew bool, err error) {
	if _, err := Add(c, exclusion.Of(rules, usage.Everything, exclusion.FromHold)); err != nil {
		return false, err
	}
	rows := make([]db.Fields, len(rules))
	for i, rule := range rules {
		rows[i] = db.Fields{rule.Site, rule.Path, rule.Scope, holder.CaseID}
	}
	inserted := c.Insert(`INSERT INTO holds (site, path, scope, case_id)`, rows, `ON CONFLICT DO NOTHING`)
	return inserted > 0, c.Err
}

// HeldBy returns what a holder's hold covers.
func HeldBy(c *db.Conn, holder Holder) ([]site.Rule, error) {
	return holdsWhere(c, ofHolder+` ORDER BY site, path`, holder.CaseID, holder.Site)
}

func holdsWhere(c *db.Conn, condition string, args ...any) ([]site.Rule, error) {
	rules := db.List(c, db.RuleFields, `SELECT scope, site, path FROM holds WHERE `+condition, args...)
	return rules, c.Err
}

// EndHold lifts the exclusions that no other hold needs, and makes every deletion that a hold has got
// in the way of due again. The caller must do the same for takedowns.
func EndHold(c *db.Conn, holder Holder, rules []site.Rule) error {
	c.Exec(`DELETE FROM holds WHERE `+ofHolder, holder.CaseID, holder.Site)
	unheld := slices.DeleteFunc(slices.Clone(rules), func(rule site.Rule) bool {
		return c.Exists(`SELECT 1 FROM holds WHERE site = $1 AND path = $2 AND scope = $3`, rule.Site, rule.Path, rule.Scope)
	})
	c.Exec(`UPDATE exclusions SET spared = FALSE, purge_at = $1 WHERE spared`, c.Now)
	_, err := TakeBack(c, exclusion.Of(unheld, usage.Everything, exclusion.FromHold)...)
	return err
}

// HoldsNear returns the holds that could cover a URL. It keeps any new hold waiting until the
// transaction ends, so that none is confirmed while its pages are being deleted.
func HoldsNear(c *db.Conn, u site.URL) ([]site.Rule, error) {
	if c.Dialect.RowLocks {
		c.Exec(`LOCK TABLE holds IN SHARE MODE`)
	}
	return holdsWhere(c, `site {texts $1}`, db.Texts(u.RuleSites()))
}

// AnyHolder makes HeldAmong pass over no case's hold.
const AnyHolder int64 = -1

// HeldAmong returns what holds cover of the rules, apart from the hold of one case.
func HeldAmong(c *db.Conn, rules []site.Rule, exceptCase int64) (exclusion.Held, error) {
	var names db.TextList
	for _, rule := range rules {
		names = append(names, db.Texts(rule.Start().RuleSites())...)
	}
	hasSubdomains := slices.ContainsFunc(rules, func(rule site.Rule) bool { return rule.Scope == site.ScopeDomain })
	holds, err := holdsWhere(c, `case_id <> $1 AND (site {texts $2} OR $3)`, exceptCase, names, hasSubdomains)
	if err != nil {
		return exclusion.Held{}, err
	}
	return exclusion.HeldAmong(rules, holds), nil
}

// HasHolds reports whether any legal hold is in force.
func (s *Store) HasHolds(ctx context.Context) (bool, error) {
	c := s.db.Read(ctx, "looking for legal holds")
	found := c.Exists(`SELECT 1 FROM holds`)
	return found, c.Err
}

// ExcludeHolds adds the exclusions that the holds of an older format lack.
func ExcludeHolds(c *db.Conn) error {
	Lock(c) // no hold ends meanwhile
	rules, err := holdsWhere(c, `TRUE`)
	if err != nil {
		return err
	}
	_, err = Add(c, exclusion.Of(rules, usage.Everything, exclusion.FromHold))
	return err
}
