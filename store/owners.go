package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ByOwner stands in the audit log for whoever has proved control.
var ByOwner = By{Actor: "verified owner"}

// SetWishes replaces what a site's owner has asked for.
func (s *Store) SetWishes(ctx context.Context, name site.Site, w policy.Wishes) error {
	return s.ChangeWishes(ctx, name, ByOwner, func(policy.Wishes) (policy.Wishes, error) { return w, nil })
}

// ChangeWishes replaces an owner's wishes with what change makes of them, unless it fails.
func (s *Store) ChangeWishes(ctx context.Context, name site.Site, by By, change func(policy.Wishes) (policy.Wishes, error)) error {
	return s.write(ctx, "saving an owner's wishes", db.Urgent, func(c *conn) error {
		c.frontier().ensureSite(name)
		c.frontier().lockSites(name)
		state, _, _ := c.frontier().state(name)
		w, err := change(state.Owner)
		if err != nil || w == state.Owner {
			return err
		}
		c.Exec(`UPDATE sites SET owner_delay = $2, owner_cap = $3, quiet_from = $4, quiet_to = $5, quiet_zone = $6, paused_until = $7 WHERE site = $1`,
			name, w.Delay, w.DailyCap, w.QuietFrom, w.QuietTo, w.QuietZone, w.PausedUntil)
		c.frontier().reconsider(name)
		subject := fmt.Sprintf("%s: delay %s, daily cap %d, quiet hours %d–%d", name, w.Delay, w.DailyCap, w.QuietFrom, w.QuietTo)
		if w.QuietZone != "" {
			subject += " " + string(w.QuietZone)
		}
		if !w.PausedUntil.IsZero() {
			subject += ", paused until " + w.PausedUntil.Format(time.DateOnly)
		}
		c.auditSite(by, ActionThrottle, name, subject)
		return nil
	})
}

// ExcludeAsOwner adds an owner's exclusion. With deleteNow its pages are hidden
// whatever the policy says, and deleted by a chore.
func (s *Store) ExcludeAsOwner(ctx context.Context, rule site.Rule, deleteNow bool) error {
	return s.write(ctx, "excluding for an owner", db.Urgent, func(c *conn) error {
		c.excludeOnRecord([]Exclusion{{Rule: rule, Source: FromOwner}}, ByOwner)
		c.confirmOptOut(rule, FromOwner)
		if deleteNow {
			c.deleteNow(rule, FromOwner)
			c.auditRule(ByOwner, ActionDeletePages, rule)
		}
		return nil
	})
}

// Effect is what an owner's exclusion has done to stored pages so far.
type Effect struct {
	Hides bool
	// DeleteAt is zero when no deletion is to come.
	DeleteAt        time.Time
	Stored, Deleted int
	// Erasing counts pages that have left the tables but not yet the files. Deleted does not.
	Erasing int
	// Held counts pages that a legal hold keeps. Stored does not.
	Held int
}

// IsDeleting reports whether pages are due to go, or have gone and are not erased yet.
func (e Effect) IsDeleting(now time.Time) bool {
	isDue := e.Hides && !e.DeleteAt.IsZero() && !e.DeleteAt.After(now)
	return e.Erasing > 0 || isDue && e.Stored > 0
}

// EffectOf returns ErrNotFound unless the owner's exclusion is in force.
func (s *Store) EffectOf(ctx context.Context, rule site.Rule) (effect Effect, err error) {
	var erased bool
	// The pages are counted second, so that a deletion in between is never reported as held back.
	err = s.read(ctx, "reading an exclusion's effect").MustGet(db.Fields{&effect.Hides, &effect.DeleteAt, &effect.Deleted, &erased},
		`SELECT hides, purge_at, deleted, erasure <= (SELECT value FROM counters WHERE name = $6) FROM exclusions
		WHERE `+oneExclusion, Exclusion{Rule: rule, Source: FromOwner}.key(erasedCounter)...)
	if err != nil {
		return effect, err
	}
	if !erased {
		effect.Erasing, effect.Deleted = effect.Deleted, 0
	}
	effect.Stored, effect.Held, err = s.StoredUnder(ctx, rule)
	return effect, err
}

// SeenByOwner is false of what others had removed from a site, which is confidential.
func (e Exclusion) SeenByOwner() bool {
	return e.Path == "" || slices.Contains(OwnersSources, e.Source)
}

// SeenByOwner returns the exclusions that the site's owner may know of.
func (r *SiteReport) SeenByOwner() []Exclusion {
	// An owner reads both as "staff", so a hold beside a takedown would only look like a second row.
	repeats := func(hold Exclusion) bool {
		return hold.Source == FromHold && slices.ContainsFunc(r.Exclusions, func(e Exclusion) bool { return e.Rule == hold.Rule && e.Source == FromCase })
	}
	return slices.DeleteFunc(slices.Clone(r.Exclusions), func(e Exclusion) bool { return !e.SeenByOwner() || repeats(e) })
}

// OwnersHistory returns the latest changes to a site's exclusions that its owner
// may see, newest first. Imported lists are left out. Subdomains that the proof
// covers are in it while an alert of their opt-out is kept.
func (s *Store) OwnersHistory(ctx context.Context, p *Proof, name site.Site, limit int) ([]Change, error) {
	c := s.readInBulk(ctx, "reading a site's history")
	below := slices.DeleteFunc(db.Column[site.Site](c, `SELECT DISTINCT site `+alertsSince, OwnedOptOut, 0),
		func(alerted site.Site) bool { return !alerted.Within(name) || !p.Covers(alerted, c.Now) })
	changes := db.List(c, (*Change).fields, `SELECT `+changeColumns+` FROM changes
		WHERE site {texts $1} AND source <> 'import' AND (path = '' OR source {texts $2}) ORDER BY seq DESC LIMIT $3`,
		db.Texts(append(below, name)), db.Texts(OwnersSources), limit)
	return changes, c.Err
}
