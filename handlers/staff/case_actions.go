package staff

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const maxRevision = 1 << 30

// caseAction is the button that was pressed on a case's page.
type caseAction string

const (
	approve caseAction = "approve"
	reject  caseAction = "reject"
	ask     caseAction = "ask"
	save    caseAction = "preview"
	undo    caseAction = "undo"
	reopen  caseAction = "reopen"
)

// caseForm is all that was typed on a case's page. It is one form, so that no button drops any of it.
type caseForm struct {
	action   caseAction
	decision store.Decision
	by       store.By
	edits
}

var caseConflicts = map[error]phrase.ID{
	store.ErrCaseClosed:     "problem_decided",
	store.ErrCaseChanged:    "problem_changed",
	store.ErrCaseUndecided:  "problem_changed",
	store.ErrNotSpam:        "problem_changed",
	store.ErrTextErased:     "problem_note_erased",
	store.ErrReassigned:     "problem_reassigned",
	store.ErrUndoOver:       "problem_undo_over",
	store.ErrNoTargets:      "problem_no_targets",
	store.ErrTooManyTargets: "problem_many_targets",
}

// caseConflict returns the message for an error that comes from the state of a case.
func caseConflict(err error) phrase.ID {
	for cause, message := range caseConflicts {
		if errors.Is(err, cause) {
			return message
		}
	}
	return ""
}

func (s *server) actOnCase(x *exchange) error {
	k, err := s.loadCase(x)
	if err != nil {
		return err
	}
	form, err := s.readCaseForm(x, k)
	if err == nil && x.form.OK() {
		err = s.carryOut(x, k, form)
	}
	if message := caseConflict(err); message != "" {
		x.conflict(message, phrase.Number("Most", store.MaxTargets))
	} else if err != nil {
		return err
	}
	if !x.form.OK() {
		return s.showCase(x)
	}
	return nil
}

func (s *server) readCaseForm(x *exchange, k *store.Case) (form caseForm, err error) {
	form.action = web.Choice(&x.form, "action", []caseAction{approve, reject, ask, save, undo, reopen})
	form.decision = store.Decision{
		Revision: web.Whole(&x.form, "revision", maxRevision), Approve: form.action == approve,
		Hold: web.IsTicked(&x.form, "hold"), Undo: s.Config.Cases.Undo.Std(),
	}
	if err := s.insertReply(x); err != nil {
		return form, err
	}
	switch {
	case k.Closed() && slices.Contains([]caseAction{approve, reject, ask}, form.action):
		return form, store.ErrCaseClosed
	case k.Revision != form.decision.Revision:
		return form, store.ErrCaseChanged
	}
	form.decision.Message = web.Text(&x.form, "message", form.action == reject || form.action == ask, store.MaxMessageLength)
	form.by = store.By{Actor: x.view.Member.Name}
	if k.Kind == store.Traffic {
		form.decision.Limits = x.limitsFor(form.action)
	}
	if form.action == approve && k.Kind == store.LiftOptOut {
		form.decision.Uses, form.by.Reason = web.Uses(&x.form), web.ProofInDNS
		if !s.ProvedInDNS(x.ctx, k) {
			form.by.Reason = web.Text(&x.form, "proof", true, maxReasonLength)
		}
	}
	form.edits, err = s.readEdits(x, k)
	return form, err
}

// limitsFor refuses limits that the button would not set.
func (x *exchange) limitsFor(action caseAction) policy.Limits {
	limits := web.Limits(&x.form)
	if limits != (policy.Limits{}) && (action == reject || action == ask) {
		x.form.Refuse("delay", "problem_limits_unused")
	}
	return limits
}

// insertReply puts the chosen saved reply before whatever was typed.
func (s *server) insertReply(x *exchange) error {
	chosen := x.form.Values.Get("reply")
	if chosen == "" {
		return nil
	}
	x.form.Values.Del("reply")
	replies, err := s.Store.SavedReplies(x.ctx)
	at := slices.IndexFunc(replies, func(reply store.SavedReply) bool { return reply.Title == chosen })
	if at < 0 {
		x.form.Refuse("reply", "problem_choose")
		return err
	}
	x.form.Values.Set("message", strings.TrimSpace(replies[at].Body+"\n\n"+x.form.Values.Get("message")))
	return nil
}

// carryOut saves the edits, whichever button was pressed, and then does what that asks.
func (s *server) carryOut(x *exchange, k *store.Case, form caseForm) (err error) {
	if form.decision.Revision, err = s.saveEdits(x, k, form.edits); err != nil {
		return err
	}
	// Nothing is ever approved that the reviewer has not previewed.
	if form.action == save || form.action == approve && form.changesAddresses {
		x.view.Done = phrase.New("staff_done_saved")
		if form.changesAddresses {
			x.view.Done = phrase.New("staff_done_rescoped")
		}
		return s.showCase(x)
	}
	var confirmation string
	decision := form.decision
	switch form.action {
	case ask:
		confirmation, err = "asked", s.Store.Ask(x.ctx, k.ID, decision.Revision, decision.Message, form.by)
	case undo:
		confirmation, err = "undone", s.Store.UndoDecision(x.ctx, k.ID, decision.Revision, decision.Message, form.by)
	case reopen:
		confirmation, err = "reopened", s.Store.Reopen(x.ctx, k.ID, decision.Revision, decision.Message, form.by)
	default:
		form.by.Reason = cmp.Or(form.by.Reason, string(form.Reason), string(k.Reason))
		confirmation = map[caseAction]string{approve: "approved", reject: "rejected"}[form.action]
		err = s.Store.DecideWithCopies(x.ctx, k.ID, decision, form.copies, form.by)
	}
	if err != nil {
		return err
	}
	s.DeleteIfDue(x.r, k.ID)
	// The case itself comes next, so that a second click or key finds no other case's buttons.
	return x.done(console.CasePath(k.ID), confirmation, k.ID)
}
