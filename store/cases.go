package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// CaseKind is what a case is about.
type CaseKind string

// The kinds of case.
const (
	Takedown   CaseKind = "takedown"
	Traffic    CaseKind = "traffic"
	Impostor   CaseKind = "impostor"
	Security   CaseKind = "security"
	LiftOptOut CaseKind = "lift"
	Submission CaseKind = "submission"
)

// CaseState is where a case stands.
type CaseState string

// The states of a case.
const (
	CaseOpen     CaseState = "open"
	CaseWaiting  CaseState = "waiting" // for the requester
	CaseApproved CaseState = "approved"
	CaseRejected CaseState = "rejected"
	CaseLifted   CaseState = "lifted" // a takedown that was approved, and whose exclusions have all gone
)

// Reason is why a takedown is asked for.
type Reason string

// IsLegal is true of the reasons for which a formal notice may be given, and the site's owner is told.
func (r Reason) IsLegal() bool { return slices.Contains(legalReasons, r) }

const privacy Reason = "privacy"

var legalReasons = []Reason{"copyright", "legal"}

// The lists of kinds, states and reasons.
var (
	ReportKinds = []CaseKind{Traffic, Impostor, Security, LiftOptOut}
	CaseKinds   = []CaseKind{Takedown, Traffic, Impostor, Security, LiftOptOut, Submission}
	CaseStates  = []CaseState{CaseOpen, CaseWaiting, CaseApproved, CaseRejected, CaseLifted}
	Reasons     = []Reason{privacy, "copyright", "legal", "other"}
)

// Request is what opens a case.
type Request struct {
	Kind    CaseKind
	Reason  Reason
	Urgent  bool
	Targets []site.Rule
	Details string
	Notice  FormalNotice
	Seed    site.URL // for a submitted site
	// EnteredBy names the member of staff who typed in a request that came another way.
	EnteredBy string
}

// Case is a request with what has become of it.
type Case struct {
	ID int64
	Request
	State           CaseState
	Revision        int
	OpenedAt, DueAt time.Time
	Proof           proof.Token
	ClosedAt        time.Time
	DecidedBy       string
	Assignee        string
	Spam, Appealed  bool
	// Confidential is true if it came as a request for privacy. The site is then never told, whatever its reason becomes.
	Confidential bool
	// UndoUntil is zero if the decision cannot be undone. No page is deleted before DeleteAt, or while that is zero.
	UndoUntil, DeleteAt time.Time
	Hold, Deleting      bool
	// Spared is true while some other hold keeps one of its pages from being deleted.
	Spared bool
	// OtherHolds is how much of a takedown is under holds that are not its own.
	OtherHolds Reach
	// PagesErased counts those of the deleted pages that have left the files too.
	Deleted, PagesErased int
	LastChange           int64
	// Confirmed names the consumers of the change feed that have acknowledged an approved takedown, and Unconfirmed the rest.
	Confirmed, Unconfirmed []string
	// ConfirmedBots names those whose consumers all have.
	ConfirmedBots []string
	// RemovedFrom names the data sets that were filtered while a takedown's exclusions were in force, and NotRemovedFrom the rest.
	RemovedFrom, NotRemovedFrom []string
	Erased                      bool
	// Addresses is Targets with those that were left out, and with what became of each.
	Addresses []Target
	// Held is what its legal hold covers.
	Held []site.Rule
	// Messages is what the requester sees, and Internal what only staff do.
	Messages, Internal []Message
	// DuplicateOf is the first other case of its kind that names one of its addresses, or 0.
	DuplicateOf int64
	// StillExcluded is set if an approved request to lift has left a site excluded by something else.
	StillExcluded time.Time
	// HasLifted is true of a request to lift whose approval is in force.
	HasLifted   bool
	term        time.Duration
	textDeleted bool
}

// Closed reports whether the case is decided.
func (k *Case) Closed() bool { return k.State != CaseOpen && k.State != CaseWaiting }

// Overdue reports whether staff owe an answer.
func (k *Case) Overdue(now time.Time) bool { return k.State == CaseOpen && k.DueAt.Before(now) }

// CanUndo reports whether its decision can still be taken back.
func (k *Case) CanUndo(now time.Time) bool { return k.Closed() && k.UndoUntil.After(now) }

// WillDelete reports whether a deletion is under way or has a time, with nothing to keep all of it from happening.
func (k *Case) WillDelete() bool {
	return k.Deleting && !k.DeleteAt.IsZero() && !k.Hold && k.OtherHolds != ReachesAll
}

const caseColumns = `id, kind, reason, urgent, seed, entered_by, state, revision, opened_at, due_at, proof, closed_at, decided_by,
	assignee, spam, appealed, undo_until, delete_at, hold, deleting, spared, deleted, last_change, erased,
	confidential, coalesce(pages_erased, 0), term, messages_erasure IS NOT NULL OR erased`

func (k *Case) fields() db.Fields {
	return db.Fields{
		&k.ID, &k.Kind, &k.Reason, &k.Urgent, &k.Seed, &k.EnteredBy, &k.State, &k.Revision, &k.OpenedAt, &k.DueAt, &k.Proof, &k.ClosedAt, &k.DecidedBy,
		&k.Assignee, &k.Spam, &k.Appealed, &k.UndoUntil, &k.DeleteAt, &k.Hold, &k.Deleting, &k.Spared, &k.Deleted, &k.LastChange, &k.Erased,
		&k.Confidential, &k.PagesErased, &k.term, &k.textDeleted,
	}
}

// Case returns a case with its targets and messages, or ErrNotFound.
func (s *Store) Case(ctx context.Context, id int64) (*Case, error) {
	return s.read(ctx, "reading a case").wholeCase(`id = $1`, id)
}

// CaseByLink is Case for the holder of its private link.
func (s *Store) CaseByLink(ctx context.Context, link secret.Token) (*Case, error) {
	return s.read(ctx, "reading a case").wholeCase(`link = $1`, link.Hash())
}

func (c *conn) wholeCase(condition string, key any) (*Case, error) {
	k := &Case{}
	if err := c.MustGet(k.fields(), `SELECT `+caseColumns+` FROM cases WHERE `+condition, key); err != nil {
		return nil, err
	}
	c.loadTargets(k)
	c.loadMessages(k)
	if k.Kind == LiftOptOut {
		k.HasLifted = c.Exists(`SELECT 1 FROM lifted_opt_outs WHERE case_id = $1 AND restored_at IS NULL`, k.ID)
	}
	c.checkTargets(k)
	if k.Kind == Takedown && len(k.InForce()) > 0 {
		c.loadConfirmations(k)
		c.loadRemovals(k)
	}
	if k.Hold {
		k.Held = c.heldBy(holder{caseID: k.ID})
	}
	if k.Kind == Takedown && (k.Deleting || k.Spared || !k.Closed()) {
		k.OtherHolds = c.reachOfOtherHolds(k)
	}
	return k, c.Err
}
