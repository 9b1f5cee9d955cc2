package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Decision closes a case.
type Decision struct {
	// Revision is that of the case as the reviewer saw it.
	Revision int
	Approve  bool
	Spam     bool // for a rejection
	Hold     bool
	Message  string // for the requester; it stays out of the audit log
	// Undo is how long the decision can be taken back, and so how long pages wait to be deleted.
	Undo time.Duration
	// Limits slow the crawler down at the sites of an approved complaint. Stricter ones in force stay.
	Limits policy.Limits
	// Uses are those that approving a request to lift allows again.
	Uses usage.Set
}

// ErrNotSpam means that a case that needs a proper answer was to be thrown out as spam.
var ErrNotSpam = errors.New("the case was appealed, or has a hold or a decision in force")

func (k *Case) mayBeSpam() bool {
	return !k.Appealed && !k.Hold && !k.HasLifted && len(k.InForce()) == 0
}

// Decide closes a case, once: a second reviewer gets ErrCaseClosed. An approved
// takedown's pages are hidden by this commit, and deleted by DeleteTakedowns.
func (s *Store) Decide(ctx context.Context, id int64, decision Decision, by By) error {
	return s.DecideWithCopies(ctx, id, decision, nil, by)
}

// DecideWithCopies is Decide for a takedown whose approval covers further addresses.
func (s *Store) DecideWithCopies(ctx context.Context, id int64, decision Decision, copies []site.Rule, by By) error {
	return s.changeUndecided(ctx, id, decision.Revision, func(c *conn, k *Case) error {
		if decision.Spam && !k.mayBeSpam() {
			return ErrNotSpam
		}
		if decision.Approve && len(k.Targets) == 0 && (k.Kind == Takedown || k.Kind == LiftOptOut) {
			return ErrNoTargets
		}
		if decision.Approve && len(copies) > 0 {
			k.Addresses = withTargets(k.Addresses, append(k.Included(), TargetsOf(copies)...))
			k.Targets = rulesWhere(k.Addresses, isIncluded)
		}
		c.decide(k, decision, by)
		return nil
	})
}

func (c *conn) decide(k *Case, decision Decision, by By) {
	state, action := decision.outcome()
	c.auditCase(by, action, k.ID)
	switch {
	case k.Kind == Takedown:
		c.enforce(k, func(t Target) bool { return decision.Approve && !t.LeftOut })
		c.planDeletion(k, decision.Approve, c.Now.Add(decision.Undo))
	case k.Kind == LiftOptOut:
		c.decideLifting(k, decision, by)
	case decision.Approve:
		c.grant(k, decision, by)
	}
	if decision.Hold || k.Hold && decision.Approve {
		c.holdCase(k, by)
	}
	var undoUntil time.Time
	if decision.canBeUndone(k.Kind) {
		undoUntil = c.Now.Add(decision.Undo)
	}
	c.addMessage(k.ID, Message{Author: by.Actor, Body: decision.Message})
	c.announce(k.ID, CaseDecided, string(state))
	c.Exec(`UPDATE cases SET state = $2, closed_at = $3, decided_at = coalesce(decided_at, $3), decided_by = $4, spam = $5,
		undo_until = $6, last_change = $7, revision = revision + 1 WHERE id = $1`,
		k.ID, state, c.Now, by.Actor, decision.Spam, undoUntil, c.counter(changeCounter))
}

func (d Decision) outcome() (CaseState, Action) {
	switch {
	case d.Approve:
		return CaseApproved, ActionApprove
	case d.Spam:
		return CaseRejected, ActionRejectSpam
	}
	return CaseRejected, ActionReject
}

// canBeUndone is false where undoing would leave something behind: a seed, or a site's limits.
func (d Decision) canBeUndone(kind CaseKind) bool {
	return !d.Approve || kind != Submission && d.Limits == policy.Limits{}
}

// enforce makes a takedown exclude the targets that are wanted, and no others.
func (c *conn) enforce(k *Case, wanted func(Target) bool) {
	var unwanted []site.Rule
	for i, target := range k.Addresses {
		switch {
		case wanted(target) && !target.InForce():
			k.Addresses[i].setDates(c.Now, time.Time{})
			k.Addresses[i].inherited = c.excludeForCase(target.Rule)
		case !wanted(target) && target.InForce():
			k.Addresses[i].setDates(target.ExcludedAt, c.Now)
			if !target.inherited {
				unwanted = append(unwanted, target.Rule)
			}
		}
	}
	c.saveTargets(k.ID, k.Addresses)
	c.lift(slices.DeleteFunc(unwanted, func(rule site.Rule) bool {
		return c.Exists(`SELECT 1 FROM case_targets WHERE `+oneTarget+` AND `+inForce, rule.Site, rule.Path, rule.Scope)
	}), []Source{FromCase})
}

// excludeForCase reports whether an imported takedown had excluded the rule already.
func (c *conn) excludeForCase(rule site.Rule) (inherited bool) {
	if inserted, _ := c.exclude([]Exclusion{{Rule: rule, Source: FromCase}}); len(inserted) == 0 {
		return !c.Exists(`SELECT 1 FROM case_targets WHERE `+oneTarget+` AND `+inForce+` AND NOT inherited`, rule.Site, rule.Path, rule.Scope)
	}
	// The case deletes its pages itself, and counts them.
	c.Exec(`UPDATE exclusions SET purge_at = NULL WHERE `+oneSource, rule.Site, rule.Path, rule.Scope, FromCase)
	return false
}

func (c *conn) grant(k *Case, decision Decision, by By) {
	if k.Kind == Submission {
		c.seedSubmitted(k.Seed)
	}
	for _, rule := range k.Targets {
		if decision.Limits != (policy.Limits{}) {
			current := c.lockLimits(rule.Site)
			c.throttle(rule.Site, current, current.And(decision.Limits), by.forCase(k.ID))
		}
	}
}
