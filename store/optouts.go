package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// UndoTime is how long the request that made an opt-out may undo it.
const UndoTime = 15 * time.Minute

// ErrCannotUndo means that the time is over, or that someone else wants the opt-out too.
var ErrCannotUndo = errors.New("the opt-out can no longer be undone")

// byUndo stands in the audit log for whoever undid their own opt-out.
var byUndo = By{Actor: "opt-out form", Reason: "undo"}

// OptOut is Stop for whole sites, with no way to undo it.
func (s *Store) OptOut(ctx context.Context, names []site.Site) (since []time.Time, err error) {
	rules := make([]site.Rule, len(names))
	for i, name := range names {
		rules[i] = name.Rule()
	}
	return s.Stop(ctx, OptOuts{Rules: rules})
}

// OptOuts is one request from the public form.
type OptOuts struct {
	Rules []site.Rule
	// Undo, unless it is empty, may undo the opt-outs that are new.
	Undo secret.Token
	// Instead lists the choices that were turned down. Any that Undo made before is undone.
	Instead []site.Rule
}

// Stop excludes sites and sections, all or none, and returns since when each
// has been stopped. It returns after the commit is on disk.
func (s *Store) Stop(ctx context.Context, request OptOuts) (since []time.Time, err error) {
	rules, undo := request.Rules, request.Undo
	starts := make([]site.URL, len(rules))
	for i, rule := range rules {
		starts[i] = rule.Start()
	}
	err = s.write(ctx, "opting out", db.OptOut, func(c *conn) error {
		inserted, _ := c.exclude(exclusionsOf(rules, FromForm))
		c.tally(TallyOptOuts, len(inserted))
		for _, rule := range rules {
			if !slices.ContainsFunc(inserted, func(change Change) bool { return change.Rule == rule }) {
				c.Exec(`DELETE FROM undos WHERE site = $1 AND path = $2 AND hash <> $3`, rule.Site, rule.Path, undoHash(rule, undo))
				c.confirmOptOut(rule, FromForm)
			}
		}
		for _, rule := range request.Instead {
			if !slices.Contains(rules, rule) && !c.rightToUndo(rule, undo).IsZero() {
				c.undo([]site.Rule{rule})
			}
		}
		c.allowUndo(inserted, undo)
		c.alertOfOwnedSites(inserted)
		since = since[:0]
		for _, verdict := range c.check(starts) {
			since = append(since, verdict.stoppedSince())
		}
		return nil
	})
	return since, err
}

// stoppedSince is WholeSiteSince, or else the time of a section's opt-out. It says nothing of takedowns.
func (v Verdict) stoppedSince() time.Time {
	if since := v.WholeSiteSince(); !since.IsZero() {
		return since
	}
	return v.stoppedSection().Since
}

// stoppedSection returns the widest section around the URL that was stopped from the public form.
func (v Verdict) stoppedSection() (widest Exclusion) {
	for _, e := range v {
		if e.Source == FromForm && e.Path != "" && (widest.Path == "" || len(e.Path) < len(widest.Path)) {
			widest = e
		}
	}
	return widest
}

// StoppedSection returns the opt-out of a section that covers a rule, or a zero
// Exclusion. Anyone may know of it, since anyone could have made it.
func (s *Store) StoppedSection(ctx context.Context, rule site.Rule) (Exclusion, error) {
	c := s.read(ctx, "reading a section's opt-out")
	section := c.checkOne(rule.Start()).stoppedSection()
	return section, c.Err
}

// Each rule has its own hash, so that the rows do not show which came together.
func undoHash(rule site.Rule, undo secret.Token) string {
	return (undo + secret.Token(" "+rule.String())).Hash()
}

func (c *conn) allowUndo(inserted []Change, undo secret.Token) {
	if undo == "" {
		return
	}
	var rows []db.Fields
	for _, change := range inserted {
		rows = append(rows, db.Fields{string(change.Site), change.Path, undoHash(change.Rule, undo), c.Now.Add(UndoTime)})
	}
	c.Insert(`INSERT INTO undos (site, path, hash, expires_at)`, rows, `ON CONFLICT (site, path) DO UPDATE SET hash = excluded.hash, expires_at = excluded.expires_at`)
}

func (c *conn) endUndo(rule site.Rule) {
	c.Exec(`DELETE FROM undos WHERE site = $1 AND path = $2`, rule.Site, rule.Path)
}

// UndoUntil returns how long the token's holder may still undo an opt-out, or zero.
func (s *Store) UndoUntil(ctx context.Context, rule site.Rule, undo secret.Token) (time.Time, error) {
	c := s.read(ctx, "reading the right to undo")
	until := c.undoUntil(rule, undo)
	return until, c.Err
}

func (c *conn) rightToUndo(rule site.Rule, undo secret.Token) (until time.Time) {
	return db.Value[time.Time](c, `SELECT expires_at FROM undos WHERE site = $1 AND path = $2 AND hash = $3 AND expires_at > $4`,
		rule.Site, rule.Path, undoHash(rule, undo), c.Now)
}

func (c *conn) undoUntil(rule site.Rule, undo secret.Token) time.Time {
	// While the whole site is excluded by something else, undoing would start nothing again.
	keptByOthers := slices.ContainsFunc(c.checkOne(rule.Site.Home()), func(e Exclusion) bool {
		return e.Path == "" && (e.Rule != rule || e.Source != FromForm)
	})
	if keptByOthers {
		return time.Time{}
	}
	return c.rightToUndo(rule, undo)
}

// Undo lifts opt-outs for the request that made them, all or none.
func (s *Store) Undo(ctx context.Context, rules []site.Rule, undo secret.Token) error {
	return s.write(ctx, "undoing an opt-out", db.Urgent, func(c *conn) error {
		c.bump(changeCounter, 0) // wait for any opt-out that would end the right
		for _, rule := range rules {
			if c.undoUntil(rule, undo).IsZero() {
				return ErrCannotUndo
			}
		}
		c.undo(rules)
		return nil
	})
}

func (c *conn) undo(rules []site.Rule) {
	c.lift(rules, []Source{FromForm})
	for _, rule := range rules {
		c.auditRule(byUndo, ActionLift, rule)
	}
}
