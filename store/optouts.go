package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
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
	// Uses are those refused. They add to what is refused already.
	Uses usage.Set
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
		inserted, _ := c.exclude(exclusionsOf(rules, request.Uses, FromForm))
		c.tally(TallyOptOuts, len(inserted))
		for _, rule := range rules {
			if !slices.ContainsFunc(inserted, func(change Change) bool { return change.Rule == rule }) {
				c.Exec(`DELETE FROM undos WHERE site = $1 AND path = $2 AND hash <> $3 AND uses = $4`, rule.Site, rule.Path, undoHash(rule, undo), int64(request.Uses))
				c.confirmOptOut(rule, FromForm)
			}
		}
		for _, rule := range request.Instead {
			if optOut, until := c.rightToUndo(rule, undo); !slices.Contains(rules, rule) && !until.IsZero() {
				c.undo(optOut)
			}
		}
		c.allowUndo(inserted, undo)
		c.alertOfOwnedSites(inserted)
		since = since[:0]
		for _, verdict := range c.checkEveryUse(starts) {
			since = append(since, verdict.refusedSince(request.Uses))
		}
		return nil
	})
	return since, err
}

// refusedSince gives the whole site's time, or else the section's. It says nothing of takedowns.
func (v Verdict) refusedSince(uses usage.Set) time.Time {
	return cmp.Or(v.ofWholeSite().refusals().cover(uses), v.public().refusals().cover(uses))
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
		if change.Uses != usage.Everything && c.hasWiderUndo(change.Exclusion) {
			continue // whoever refused more keeps their right
		}
		rows = append(rows, db.Fields{string(change.Site), change.Path, int64(change.Uses), undoHash(change.Rule, undo), c.Now.Add(UndoTime)})
	}
	c.Insert(`INSERT INTO undos (site, path, uses, hash, expires_at)`, rows,
		`ON CONFLICT (site, path) DO UPDATE SET uses = excluded.uses, hash = excluded.hash, expires_at = excluded.expires_at`)
}

func (c *conn) hasWiderUndo(e Exclusion) bool {
	var undoable usage.Set
	found := c.Get(db.Fields{&undoable}, `SELECT uses FROM undos WHERE site = $1 AND path = $2 AND expires_at > $3`, e.Site, e.Path, c.Now)
	return found && undoable.Includes(e.Uses)
}

func (c *conn) endUndo(rule site.Rule) {
	c.Exec(`DELETE FROM undos WHERE site = $1 AND path = $2`, rule.Site, rule.Path)
}

// UndoUntil returns how long the token's holder may still undo an opt-out, or zero.
func (s *Store) UndoUntil(ctx context.Context, rule site.Rule, undo secret.Token) (time.Time, error) {
	c := s.read(ctx, "reading the right to undo")
	_, until := c.undoable(rule, undo)
	return until, c.Err
}

// rightToUndo returns the opt-out that a token made, and until when it may undo that.
func (c *conn) rightToUndo(rule site.Rule, undo secret.Token) (optOut Exclusion, until time.Time) {
	optOut = Exclusion{Rule: rule, Source: FromForm}
	c.Get(db.Fields{&optOut.Uses, &until}, `SELECT uses, expires_at FROM undos WHERE site = $1 AND path = $2 AND hash = $3 AND expires_at > $4`,
		rule.Site, rule.Path, undoHash(rule, undo), c.Now)
	return optOut, until
}

// undoable is rightToUndo where that would change something, and not while others refuse as much of the whole site.
func (c *conn) undoable(rule site.Rule, undo secret.Token) (optOut Exclusion, until time.Time) {
	optOut, until = c.rightToUndo(rule, undo)
	others := c.checkOneEveryUse(rule.Site.Home()).ofWholeSite().where(func(e Exclusion) bool {
		return e.Rule != rule || e.Source != FromForm || e.Uses != optOut.Uses
	})
	if others.Refused().Includes(optOut.Uses) {
		return optOut, time.Time{}
	}
	return optOut, until
}

// Undo lifts opt-outs for the request that made them, all or none.
func (s *Store) Undo(ctx context.Context, rules []site.Rule, undo secret.Token) error {
	return s.write(ctx, "undoing an opt-out", db.Urgent, func(c *conn) error {
		c.bump(changeCounter, 0) // wait for any opt-out that would end the right
		var optOuts []Exclusion
		for _, rule := range rules {
			optOut, until := c.undoable(rule, undo)
			if until.IsZero() {
				return ErrCannotUndo
			}
			optOuts = append(optOuts, optOut)
		}
		c.undo(optOuts...)
		return nil
	})
}

func (c *conn) undo(optOuts ...Exclusion) {
	c.takeBack(optOuts...)
	for _, optOut := range optOuts {
		c.auditUses(byUndo, ActionLift, optOut.Rule, optOut.Uses)
	}
}
