package desk

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Action is what staff do to a case.
type Action string

// The actions, as forms and the API spell them.
const (
	Approve Action = "approve"
	Reject  Action = "reject"
	Ask     Action = "ask"
	Undo    Action = "undo"
	Reopen  Action = "reopen"
	// Save keeps the edits, and does nothing else.
	Save Action = "preview"
)

func (a Action) decides() bool { return a == Approve || a == Reject }

// Request is all that a member of staff says about a case in one go. What is nil was not given.
type Request struct {
	Action Action
	Actor  string
	// Revision is that of the case as they saw it.
	Revision int
	// Message is for the requester.
	Message string
	// Proof says what showed control of the site, for a request to lift that has no DNS record.
	Proof  string
	Uses   *usage.Set
	Limits *policy.Limits
	Hold   *bool

	// Edits are saved whatever the action is.
	Edits cases.Amendment
	// Ticks tells what they did with each copy of a page. Without it, the suggestions stand.
	Ticks func(site.Rule) (offered, ticked bool)
}

// The mistakes that a request can have. One error may hold several.
var (
	ErrNoMessage    = errors.New("rejecting or asking needs a message for the requester")
	ErrLongMessage  = fmt.Errorf("message must be at most %d characters", cases.MaxMessageLength)
	ErrNoProof      = errors.New("the site has no DNS record of control; say in proof what you saw instead")
	ErrLongProof    = fmt.Errorf("proof must be at most %d characters", MaxReasonLength)
	ErrUsesUnused   = errors.New("uses apply only to approving a request to lift")
	ErrUsesAllowed  = errors.New("none of these uses is refused there")
	ErrLimitsUnused = errors.New("limits apply only to approving a complaint about traffic")
	ErrHoldUnused   = errors.New("hold applies only to approving or rejecting")
	ErrHoldStays    = errors.New("a decision does not end a legal hold; an administrator can, in the console")
)

// Mistakes lists them all.
var Mistakes = []error{
	ErrNoMessage, ErrLongMessage, ErrNoProof, ErrLongProof,
	ErrUsesUnused, ErrUsesAllowed, ErrLimitsUnused, ErrHoldUnused, ErrHoldStays,
}

// conflicts says why the case is not as the request takes it to be. One that was decided meanwhile gives both reasons.
func (r *Request) conflicts(k *cases.Case) error {
	if r.Action.decides() || r.Action == Ask {
		return errors.Join(k.CheckUndecided(r.Revision), k.CheckRevision(r.Revision))
	}
	return k.CheckRevision(r.Revision)
}

func (r *Request) mistakesInTexts() (found []error) {
	if r.Message == "" && (r.Action == Reject || r.Action == Ask) {
		found = append(found, ErrNoMessage)
	}
	if utf8.RuneCountInString(r.Message) > cases.MaxMessageLength {
		found = append(found, ErrLongMessage)
	}
	if utf8.RuneCountInString(r.Proof) > MaxReasonLength {
		found = append(found, ErrLongProof)
	}
	return found
}

// unusedFields refuses what the action would drop in silence.
func (r *Request) unusedFields(k *cases.Case) (found []error) {
	if r.Action == Save {
		return nil // they stay in the form, for the decision that follows
	}
	if r.Uses != nil && !r.approves(k, cases.LiftOptOut) {
		found = append(found, ErrUsesUnused)
	} else if r.Uses != nil && *r.Uses != usage.Everything && !k.CouldLift(*r.Uses) {
		found = append(found, ErrUsesAllowed)
	}
	if r.Limits != nil && !r.approves(k, cases.Traffic) {
		found = append(found, ErrLimitsUnused)
	}
	switch {
	case r.Hold == nil:
	case !r.Action.decides():
		found = append(found, ErrHoldUnused)
	case k.Hold && !*r.Hold:
		found = append(found, ErrHoldStays)
	}
	return found
}

func (r *Request) approves(k *cases.Case, kind cases.Kind) bool {
	return r.Action == Approve && k.Kind == kind
}
