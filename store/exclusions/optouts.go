package exclusions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// byUndo stands in the audit log for whoever undid their own opt-out.
var byUndo = audit.By{Actor: "opt-out form", Reason: "undo"}

// OptOut adds a request's exclusions and its right to undo them, and returns those that are new.
func OptOut(c *db.Conn, request exclusion.OptOuts) ([]exclusion.Change, error) {
	added, err := Add(c, exclusion.Of(request.Rules, request.Uses, exclusion.FromForm))
	if err != nil {
		return nil, err
	}
	logbook.Count(c, logbook.TallyOptOuts, len(added))
	for _, rule := range request.Repeated(added) {
		// Someone else wants it too, so its maker may no longer undo it.
		c.Exec(`DELETE FROM undos WHERE site = $1 AND path = $2 AND hash <> $3 AND uses = $4`,
			rule.Site, rule.Path, undoHash(rule, request.Undo), int64(request.Uses))
	}
	for _, rule := range request.Instead {
		optOut, until := rightToUndo(c, rule, request.Undo)
		if until.IsZero() || slices.Contains(request.Rules, rule) {
			continue
		}
		if err := undo(c, optOut); err != nil {
			return nil, err
		}
	}
	allowUndo(c, added, request.Undo)
	return added, c.Err
}

// Each rule has its own hash, so that the rows do not show which came together.
func undoHash(rule site.Rule, undo secret.Token) string {
	return (undo + secret.Token(" "+rule.String())).Hash()
}

func allowUndo(c *db.Conn, inserted []exclusion.Change, undo secret.Token) {
	if undo == "" {
		return
	}
	var rows []db.Fields
	for _, change := range inserted {
		if change.Uses != usage.Everything && hasWiderUndo(c, change.Exclusion) {
			continue // whoever refused more keeps their right
		}
		rows = append(rows, db.Fields{string(change.Site), change.Path, int64(change.Uses), undoHash(change.Rule, undo), c.Now.Add(exclusion.UndoTime)})
	}
	c.Insert(`INSERT INTO undos (site, path, uses, hash, expires_at)`, rows,
		`ON CONFLICT (site, path) DO UPDATE SET uses = excluded.uses, hash = excluded.hash, expires_at = excluded.expires_at`)
}

func hasWiderUndo(c *db.Conn, e exclusion.Exclusion) bool {
	var undoable usage.Set
	found := c.Get(db.Fields{&undoable}, `SELECT uses FROM undos WHERE site = $1 AND path = $2 AND expires_at > $3`, e.Site, e.Path, c.Now)
	return found && undoable.Includes(e.Uses)
}

func endUndo(c *db.Conn, rule site.Rule) {
	c.Exec(`DELETE FROM undos WHERE site = $1 AND path = $2`, rule.Site, rule.Path)
}

// UndoUntil returns how long the token's holder may still undo an opt-out, or zero.
func (s *Store) UndoUntil(ctx context.Context, rule site.Rule, token secret.Token) (time.Time, error) {
	_, until, err := undoable(s.db.Read(ctx, "reading the right to undo"), rule, token)
	return until, err
}

// rightToUndo returns the opt-out that a token made, and until when it may undo that.
func rightToUndo(c *db.Conn, rule site.Rule, undo secret.Token) (optOut exclusion.Exclusion, until time.Time) {
	optOut = exclusion.Exclusion{Rule: rule, Source: exclusion.FromForm}
	c.Get(db.Fields{&optOut.Uses, &until}, `SELECT uses, expires_at FROM undos WHERE site = $1 AND path = $2 AND hash = $3 AND expires_at > $4`,
		rule.Site, rule.Path, undoHash(rule, undo), c.Now)
	return optOut, until
}

// undoable leaves the time zero where undoing would change nothing.
func undoable(c *db.Conn, rule site.Rule, token secret.Token) (optOut exclusion.Exclusion, until time.Time, err error) {
	optOut, until = rightToUndo(c, rule, token)
	verdict, err := Verdict(c, rule.Site.Home())
	if err != nil || verdict.MakesUndoPointless(optOut) {
		return optOut, time.Time{}, err
	}
	return optOut, until, nil
}

// Undo lifts opt-outs for the request that made them, all or none.
func (s *Store) Undo(ctx context.Context, rules []site.Rule, token secret.Token) error {
	return s.db.Write(ctx, "undoing an opt-out", db.Urgent, func(c *db.Conn) error {
		Lock(c) // wait for any opt-out that would end the right
		var optOuts []exclusion.Exclusion
		for _, rule := range rules {
			optOut, until, err := undoable(c, rule, token)
			if until.IsZero() {
				return cmp.Or(err, exclusion.ErrCannotUndo)
			}
			optOuts = append(optOuts, optOut)
		}
		return undo(c, optOuts...)
	})
}

func undo(c *db.Conn, optOuts ...exclusion.Exclusion) error {
	_, err := TakeBack(c, optOuts...)
	for _, optOut := range optOuts {
		logbook.AuditRule(c, byUndo, audit.Lift, optOut.Rule, optOut.Uses)
	}
	return err
}
