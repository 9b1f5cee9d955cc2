// Package cases holds the requests that staff decide, and the rules by which a case changes.
// An Edit applies them in memory; the store saves the result.
package cases

import (
	"cmp"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Kind is what a case is about.
type Kind string

// The kinds of case.
const (
	Takedown   Kind = "takedown"
	Traffic    Kind = "traffic"
	Impostor   Kind = "impostor"
	Security   Kind = "security"
	LiftOptOut Kind = "lift"
	Submission Kind = "submission"
	// Reservation is an owner's report that a bot has ignored what the site reserved.
	Reservation Kind = "reservation"
)

// State is where a case stands.
type State string

// The states of a case.
const (
	Open     State = "open"
	Waiting  State = "waiting" // for the requester
	Approved State = "approved"
	Rejected State = "rejected"
	Lifted   State = "lifted" // a takedown that was approved, and whose exclusions have all gone
)

// Reason is why a takedown is asked for.
type Reason string

// IsLegal is true of the reasons for which a formal notice may be given, and the site's owner is told.
func (r Reason) IsLegal() bool { return slices.Contains(LegalReasons, r) }

// Privacy is the reason of a takedown that the site is never told of.
const Privacy Reason = "privacy"

// The lists of kinds, states and reasons.
var (
	Kinds        = []Kind{Takedown, Traffic, Reservation, Impostor, Security, LiftOptOut, Submission}
	States       = []State{Open, Waiting, Approved, Rejected, Lifted}
	Reasons      = []Reason{Privacy, "copyright", "legal", "other"}
	LegalReasons = []Reason{"copyright", "legal"}
)

// KindsUnder leaves out what cannot be held against a policy's bots.
func KindsUnder(p policy.Policy) []Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind Kind) bool { return kind == Reservation && !p.Mines() })
}

// ReportKinds are those that the form for problems takes.
func ReportKinds(p policy.Policy) []Kind {
	return slices.DeleteFunc(KindsUnder(p), func(kind Kind) bool { return kind == Takedown || kind == Submission })
}

// Closed reports whether a case in this state is decided.
func (s State) Closed() bool { return s != Open && s != Waiting }

// Request is what opens a case.
type Request struct {
	Kind    Kind
	Reason  Reason
	Urgent  bool
	Targets []site.Rule
	Details string
	Notice  FormalNotice
	Seed    site.URL // for a submitted site
	// EnteredBy names the member of staff who typed in a request that came another way.
	EnteredBy string
	// AskedAbout is what was typed in a new request to lift, whose Targets are the opt-outs found there.
	AskedAbout []site.Rule
}

// Case is a request with what has become of it.
type Case struct {
	ID int64
	Request
	State State
	// Revision grows with anything that a reviewer should see. A decision names the one that it saw.
	Revision        int
	OpenedAt, DueAt time.Time
	// Term is how long staff have each time that the case comes to them.
	Term  time.Duration
	Proof proof.Token
	// DecidedAt is the first decision that was not undone, and ClosedAt the one that stands.
	DecidedAt, ClosedAt time.Time
	DecidedBy, Assignee string
	Spam, Appealed      bool
	// Earlier is Approved or Rejected while a case is open again, and else empty. That decision holds meanwhile.
	Earlier State
	// UndoUntil is zero if the decision cannot be undone.
	UndoUntil time.Time
	// Confidential is true if it came as a request for privacy. The site is then never told, whatever its reason becomes.
	Confidential bool
	Announced    Stage
	// Addresses has the Targets and those that were left out, with what became of each.
	Addresses []Target
	// Messages is what the requester sees, and Internal what only staff do.
	Messages, Internal []Message
	// MessagesErasure numbers the erasure that its deleted messages wait for, until they are Erased.
	MessagesErasure *int64
	Erased          bool
	// Held is what its legal hold covers.
	Hold bool
	Held []site.Rule
	// HasLifted is true of a request to lift whose approval is in force.
	HasLifted bool
	// LastChange is the change feed's position after a takedown's decision.
	LastChange int64
	Deletion
	Surroundings
}

// Surroundings is what the rest of the store says about a case. It is read for showing, and no rule changes it.
type Surroundings struct {
	// OtherHolds is how much of a takedown is under holds that are not its own.
	OtherHolds exclusion.Extent
	// Confirmed names the consumers of the change feed that have acknowledged an approved takedown, and Unconfirmed the rest.
	Confirmed, Unconfirmed []Consumer
	// ConfirmedBots names those whose consumers all have.
	ConfirmedBots []string
	// RemovedFrom names the data sets that were filtered while a takedown's exclusions were in force, and NotRemovedFrom the rest.
	RemovedFrom, NotRemovedFrom []string
	// DuplicateOf is the first other case of its kind that names one of its addresses, or 0.
	DuplicateOf int64
	// StillExcluded is set if an approved request to lift has left a site excluded by something else.
	StillExcluded time.Time
	// Records has what an opt-out record refuses at each site of a request to lift. No approval lifts that.
	Records map[site.Site]exclusion.Verdict
	// Limits is what a complaint about traffic has set and not taken back, or nil.
	Limits *policy.Limits
	// LimitsEased is true if one of its sites no longer has those.
	LimitsEased bool
}

// Stage is how much of an undecided case has been announced.
type Stage int

// The stages.
const (
	Unannounced Stage = iota
	AnnouncedOpen
	AnnouncedOverdue
)

// Closed reports whether the case is decided.
func (k *Case) Closed() bool { return k.State.Closed() }

// Overdue reports whether staff owe an answer.
func (k *Case) Overdue(now time.Time) bool { return k.State == Open && k.DueAt.Before(now) }

// CanUndo reports whether its decision can still be taken back.
func (k *Case) CanUndo(now time.Time) bool { return k.Closed() && k.UndoUntil.After(now) }

// Arrival says how a request came.
type Arrival struct {
	// At is zero for now.
	At time.Time
	// Due is how long staff have, unless the request is urgent.
	Due time.Duration
	// Link is the token of the private link. A request that comes with it again opens no second case.
	Link secret.Token
}

// New makes the case for a request.
func New(request Request, arrival Arrival, now time.Time) *Case {
	k := &Case{Request: request, State: Open, OpenedAt: cmp.Or(arrival.At, now), Term: arrival.Due}
	k.DueAt = k.dueAfter(k.OpenedAt)
	k.Confidential = request.Reason == Privacy
	k.Addresses = TargetsOf(request.Targets)
	if request.Kind == LiftOptOut {
		k.State, k.Proof = Waiting, proof.Token(secret.New())
		k.noteAskedAbout()
	}
	return k
}

// dueAfter is the end of the day in UTC for an urgent request, unless the usual term ends sooner.
func (k *Case) dueAfter(start time.Time) time.Time {
	endOfDay := start.Truncate(policy.Day).Add(policy.Day - time.Millisecond)
	if k.Urgent {
		return dates.Earliest(endOfDay, start.Add(k.Term))
	}
	return start.Add(k.Term)
}
